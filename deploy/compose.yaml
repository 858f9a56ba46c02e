# A server, two workers and PostgreSQL on one host. See "Containers" in docs/operations.md.
name: evalfleet

x-environment: &environment
  EVALFLEET_DATABASE_URL: postgresql://evalfleet@postgres/evalfleet
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  EVALFLEET_SECRET_KEY: ${EVALFLEET_SECRET_KEY:?choose the key that encrypts secrets}
  EVALFLEET_JAILS: "2" # mem_limit follows from this

x-evalfleet: &evalfleet
  build: ..
  user: "10001:10001"
  read_only: true
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    - seccomp=./seccomp.json
    - apparmor=evalfleet
  tmpfs: ["/tmp:mode=1777,size=64m"] # nsjail makes its mount points here
  stop_grace_period: 40s # running jobs get 25 s
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}

services:
  server:
    <<: *evalfleet
    command: [serve]
    environment:
      <<: *environment
      EVALFLEET_ADMIN_KEY: ${EVALFLEET_ADMIN_KEY:?choose the operator key}
      # Single sign-on is off unless these are set. See docs/people.md.
      EVALFLEET_PUBLIC_URL: ${EVALFLEET_PUBLIC_URL:-}
      EVALFLEET_OIDC_ISSUER: ${EVALFLEET_OIDC_ISSUER:-}
      EVALFLEET_OIDC_CLIENT_ID: ${EVALFLEET_OIDC_CLIENT_ID:-}
      EVALFLEET_OIDC_CLIENT_SECRET: ${EVALFLEET_OIDC_CLIENT_SECRET:-}
      EVALFLEET_OIDC_GROUPS_CLAIM: ${EVALFLEET_OIDC_GROUPS_CLAIM:-}
      EVALFLEET_OIDC_SCOPES: ${EVALFLEET_OIDC_SCOPES:-}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    networks: [default, database]
    mem_limit: 6g # 10 jails of 512 MiB, and 1 GiB for the server

  worker:
    <<: *evalfleet
    command: [worker]
    environment: *environment
    networks: [database]
    mem_limit: 4g # 6 jails of 512 MiB, and 1 GiB for the worker
    deploy: {replicas: 2}

  postgres:
    image: postgres:17-bookworm
    user: "999:999"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: ["/tmp:mode=1777", "/var/run/postgresql:mode=1777"]
    shm_size: 256m
    environment:
      POSTGRES_USER: evalfleet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the image's first start answers on the Unix socket before it is done.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=evalfleet]
      interval: 5s
      start_period: 60s

networks:
  database: {internal: true}

volumes:
  postgres:
