# shellcheck shell=bash
# Installs PostgreSQL and Redis, and runs private copies of them until the calling script exits.

# Each argument is COMMAND:PACKAGE.
install_missing() {
  local pair missing=() sudo=()
  for pair in "$@"; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
}

# Debian keeps the server's programs off the PATH.
find_postgres() {
  local folder
  for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done
}

install_servers() {
  find_postgres
  install_missing initdb:postgresql redis-server:redis-server openssl:openssl python3:python3
  find_postgres
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# PostgreSQL refuses to run as root.
as_postgres() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- env PATH="$PATH" "$@"); else "$@"; fi
}

stop_servers() {
  [[ -z ${REDIS_PID:-} ]] || kill "$REDIS_PID"
  [[ ! -f $SCRATCH/postgres/data/postmaster.pid ]] ||
    as_postgres pg_ctl -D "$SCRATCH/postgres/data" -m immediate -s stop
  rm -rf "$SCRATCH"
}

start_postgres() {
  local home=$SCRATCH/postgres port
  port=$(free_port)
  mkdir "$home"
  ((EUID != 0)) || chown postgres "$home"
  as_postgres initdb -D "$home/data" -U postgres -A trust -E UTF8 --locale=C >/dev/null
  as_postgres pg_ctl -D "$home/data" -l "$home/log" -s -w start \
    -o "-p $port -k $home -c listen_addresses=127.0.0.1 -c max_connections=300"
  export POSTGRES_URL=postgres://postgres@127.0.0.1:$port/postgres
}

start_redis() {
  local port tls_port certificate=(openssl req -x509 -days 1 -nodes -newkey rsa:2048)
  port=$(free_port) tls_port=$(free_port)
  "${certificate[@]}" -subj /CN=test-ca -keyout "$SCRATCH/ca.key" -out "$SCRATCH/ca.pem" 2>/dev/null
  "${certificate[@]}" -subj /CN=redis -keyout "$SCRATCH/redis.key" -out "$SCRATCH/redis.pem" \
    -CA "$SCRATCH/ca.pem" -CAkey "$SCRATCH/ca.key" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
  redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$SCRATCH" --logfile redis.log \
    --tls-port "$tls_port" --tls-auth-clients no \
    --tls-cert-file "$SCRATCH/redis.pem" --tls-key-file "$SCRATCH/redis.key" &
  REDIS_PID=$!
  timeout 10 sh -c "until redis-cli -p $port ping >/dev/null 2>&1; do sleep 0.1; done"
  export REDIS_URL=redis://127.0.0.1:$port REDISS_URL=rediss://127.0.0.1:$tls_port
}

# Sets SCRATCH, POSTGRES_URL, REDIS_URL and REDISS_URL.
start_servers() {
  SCRATCH=$(mktemp -d)
  chmod 755 "$SCRATCH"
  trap stop_servers EXIT
  start_postgres
  start_redis
}
