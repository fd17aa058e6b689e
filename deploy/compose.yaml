# Serves on 127.0.0.1:8000, for an https proxy on the host. See docs/deployment.md.
name: evalsite

x-evalsite: &evalsite
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  volumes: [home:/data]
  environment:
    EVALSITE_URL: ${EVALSITE_URL:?Set the public address}
    DATABASE_URL: postgres://evalsite:${POSTGRES_PASSWORD:?Choose letters and digits}@postgres/evalsite
    REDIS_URL: redis://redis:6379/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *evalsite
    # Standard output has a sign-in link, which does not belong in the log.
    command: [sh, -c, exec evalsite serve --host 0.0.0.0 --no-worker >/dev/null]
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *evalsite
    command: [evalsite, worker]
  postgres:
    image: postgres:15
    # By default it logs a failed statement, with the answers in it.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: evalsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, evalsite]
      interval: 5s
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  home:
  database:
