# Write .env first: docs/deployment.md says how.
name: nerboard

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-site: &site
  <<: *service
  build: .
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgresql://nerboard:${POSTGRES_PASSWORD:?Put one in .env}@postgres:5432/nerboard
    REDIS_URL: redis://:${REDIS_PASSWORD:?Put one in .env}@redis:6379/0
    NERBOARD_URL: ${NERBOARD_URL:-http://localhost:8000}
    NERBOARD_SLOTS: ${NERBOARD_SLOTS:-1}
    NERBOARD_LOG_LEVEL: ${NERBOARD_LOG_LEVEL:-info}
  volumes:
    - data:/data
    - cache:/cache
  cap_drop: [ALL]
  stop_grace_period: 20s
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *site
    command: [nerboard, serve, --no-workers, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:8000/healthz", trust_env=False).raise_for_status()
      start_period: 2m

  worker:
    <<: *site
    command: [nerboard, worker]
    # bubblewrap builds each run a stricter sandbox, which Docker's own profiles would prevent.
    security_opt:
      - seccomp=unconfined # clone with new namespaces, mount and pivot_root
      - apparmor=unconfined # mount
      - systempaths=unconfined # a fresh /proc, which Linux refuses while parts of ours are masked
    healthcheck:
      test: [CMD, nerboard, worker, --check]
      interval: 1m
      start_period: 2m

  postgres:
    <<: *service
    image: postgres:15
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: nerboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put one in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image's first start opens only when the database is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nerboard]
      interval: 5s
      start_period: 1m

  # It carries only wake-ups, so it keeps nothing.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Put one in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Put one in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  https:
    <<: *service
    profiles: [https]
    image: caddy:2
    command: [caddy, reverse-proxy, --from, "${NERBOARD_URL:-}", --to, "web:8000"]
    ports:
      - 80:80
      - 443:443
    volumes:
      - certificates:/data
    depends_on: [web]

volumes:
  data:
  cache:
  database:
  certificates:
