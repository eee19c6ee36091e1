# PostgreSQL, a server and two workers. See docs/postgresql.md.
name: wellkept

x-wellkept: &wellkept
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    database:
      condition: service_healthy
  environment:
    WELLKEPT_STORE: postgresql://wellkept@database/wellkept
    # Outside the URL, a password needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    WELLKEPT_URL: ${WELLKEPT_URL:-http://127.0.0.1:8420}

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=512MB, -c, max_connections=200]
    shm_size: 1gb
    environment:
      POSTGRES_USER: wellkept
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image first runs a server that listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wellkept]
      interval: 2s
      retries: 30

  server:
    <<: *wellkept
    command: [serve, --host, 0.0.0.0, --port, "8420", --no-worker]
    ports:
      - 127.0.0.1:8420:8420
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/readyz', timeout=5)"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *wellkept
    command: [worker]
    deploy:
      replicas: 2

volumes:
  database:
