# shellcheck shell=bash
# Installs PostgreSQL and Redis, and runs private copies of them until the calling script exits.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Each argument is COMMAND:PACKAGE.
install_missing() {
  local pair missing=()
  for pair in "$@"; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]} > 0)) || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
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
  [[ ! -f $SCRATCH/redis.pid ]] || kill "$(<"$SCRATCH/redis.pid")"
  ! mountpoint -q "$SCRATCH/disk" || as_root umount "$SCRATCH/disk"
  local folder
  for folder in "$SCRATCH"/postgres/{data,standby}; do
    [[ ! -f $folder/postmaster.pid ]] || as_postgres pg_ctl -D "$folder" -m immediate -s stop
  done
  rm -rf "$SCRATCH"
}

# POSTGRES_OPTIONS, if set, go to the server.
start_postgres() {
  local home=$SCRATCH/postgres port
  port=$(free_port)
  mkdir "$home"
  ((EUID != 0)) || chown postgres "$home"
  as_postgres initdb -D "$home/data" -U postgres -A trust -E UTF8 --locale=C >/dev/null
  launch_postgres data "$port"
  export POSTGRES_URL=postgres://postgres@127.0.0.1:$port/postgres
}

# The name of its folder, and its port.
launch_postgres() {
  local home=$SCRATCH/postgres
  as_postgres pg_ctl -D "$home/$1" -l "$home/log" -s -w start \
    -o "-p $2 -k $home -c listen_addresses=127.0.0.1 -c max_connections=300 ${POSTGRES_OPTIONS:-}"
}

start_redis() {
  local certificate=(openssl req -x509 -days 1 -nodes -newkey rsa:2048)
  REDIS_URL=redis://127.0.0.1:$(free_port) REDISS_URL=rediss://127.0.0.1:$(free_port)
  export REDIS_URL REDISS_URL
  "${certificate[@]}" -subj /CN=test-ca -keyout "$SCRATCH/ca.key" -out "$SCRATCH/ca.pem" 2>/dev/null
  "${certificate[@]}" -subj /CN=redis -keyout "$SCRATCH/redis.key" -out "$SCRATCH/redis.pem" \
    -CA "$SCRATCH/ca.pem" -CAkey "$SCRATCH/ca.key" \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
  launch_redis
}

launch_redis() {
  redis-server --bind 127.0.0.1 --port "${REDIS_URL##*:}" --save '' --dir "$SCRATCH" --logfile redis.log \
    --daemonize yes --pidfile "$SCRATCH/redis.pid" --tls-port "${REDISS_URL##*:}" --tls-auth-clients no \
    --tls-cert-file "$SCRATCH/redis.pem" --tls-key-file "$SCRATCH/redis.key"
  timeout 10 sh -c "until redis-cli -u $REDIS_URL ping >/dev/null 2>&1; do sleep 0.1; done"
}

# tests/operations/crashes.rs calls these four.
restart_redis() {
  redis-cli -u "$REDIS_URL" shutdown nosave
  sleep 1
  launch_redis
}

flush_redis() {
  redis-cli -u "$REDIS_URL" flushall >/dev/null
}

# With no checkpoint, so it comes back through crash recovery.
crash_postgres() {
  as_postgres pg_ctl -D "$SCRATCH/postgres/data" -l "$SCRATCH/postgres/log" -m immediate -s -w restart
}

# Starts a synchronous streaming standby, and kills the primary. The standby takes over its port,
# read-only at first, and is then promoted.
fail_over_postgres() (
  set -e
  local home=$SCRATCH/postgres port=${POSTGRES_URL##*:}
  as_postgres pg_basebackup -d "$POSTGRES_URL" -D "$home/standby" -R -c fast --no-sync
  launch_postgres standby "$(free_port)"
  psql -qAt "$POSTGRES_URL" -c "ALTER SYSTEM SET synchronous_standby_names = '*'" -c 'SELECT pg_reload_conf()' >/dev/null
  # This commit returns once the standby has it, and so all before it.
  timeout 60 sh -c "until psql -At $POSTGRES_URL -c 'SELECT sync_state FROM pg_stat_replication' | grep -qx sync; do sleep 0.1; done"
  psql -qAt "$POSTGRES_URL" -c "COMMENT ON DATABASE postgres IS 'failing over'"
  as_postgres pg_ctl -D "$home/data" -m immediate -s stop
  as_postgres pg_ctl -D "$home/standby" -m fast -s stop
  rm -r "$home/data"
  mv "$home/standby" "$home/data"
  launch_postgres data "${port%/*}"
  sleep 2
  as_postgres pg_ctl -D "$home/data" -s -w promote
)

# Sets SCRATCH, POSTGRES_URL, REDIS_URL and REDISS_URL.
start_servers() {
  SCRATCH=$(mktemp -d)
  export SCRATCH
  chmod 755 "$SCRATCH"
  trap stop_servers EXIT
  start_postgres
  start_redis
}
