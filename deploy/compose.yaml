# Postern on PostgreSQL, for a proxy on the host. Put these in deploy/.env:
#   POSTGRES_PASSWORD=…        letters and digits, as from: openssl rand -hex 24
#   POSTERN_PUBLIC_URL=https://comments.example.com
#   POSTERN_ORIGIN=https://example.com
# Then: docker compose -f deploy/compose.yaml up -d
name: postern

services:
  postern:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      POSTERN_DATABASE_URL: postgres://postern:${POSTGRES_PASSWORD:?set it in deploy/.env}@database/postern?sslmode=disable
      POSTERN_PUBLIC_URL: ${POSTERN_PUBLIC_URL:?set it in deploy/.env}
      POSTERN_ORIGIN: ${POSTERN_ORIGIN:?set it in deploy/.env}
      # The host's proxy arrives from the gateway of the network below.
      POSTERN_TRUSTED_PROXY: 172.30.80.1/32
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      database:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 45s
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: postern
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    # By default PostgreSQL's log quotes the values of a statement that fails.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postern]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          gateway: 172.30.80.1

volumes:
  database:
