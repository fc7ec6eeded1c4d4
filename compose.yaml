# hanbeon with PostgreSQL and Redis. docs/going-live.md says how to start it.
services:
  hanbeon:
    build: .
    restart: unless-stopped
    # Only its owner can read hanbeon.toml.
    user: ${OWNER:?set OWNER in .env to the output of id -u}
    working_dir: /tmp
    # For a TLS proxy on this host.
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./hanbeon.toml:/etc/hanbeon.toml:ro"]
    environment:
      HANBEON_DATABASE_URL: postgres://hanbeon:${POSTGRES_PASSWORD:?set it in .env}@postgres/hanbeon
      HANBEON_REDIS_URL: redis://redis
    # It drains for up to 90 s.
    stop_grace_period: 100s
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hanbeon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, hanbeon]
      interval: 5s
      retries: 12

  # It holds only locks, so nothing is saved.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  postgres:
