# docs/operations.md says how to start this.

x-password: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example in .env}

x-copycast: &copycast
  build: .
  environment:
    DATABASE_URL: postgres://copycast@postgres/copycast
    PGPASSWORD: *password
    COPYCAST_CONFIG: /etc/copycast.toml
    # Passed on if they are set.
    GEMINI_API_KEY:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
  # For the variables that the configuration names in api_key_env.
  env_file:
    - path: .env
      required: false
  volumes:
    - encoder:/home/copycast/.cache
    - type: bind
      source: ${COPYCAST_CONFIG:-/dev/null}
      target: /etc/copycast.toml
      read_only: true
      bind:
        # A path that is wrong should be an error, not a new folder.
        create_host_path: false
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # Long enough for calls in flight to be stored.
  stop_grace_period: 35s

services:
  postgres:
    image: postgres:17
    # Each copycast process takes up to 16 connections, so this is room for 30.
    command: [postgres, -c, max_connections=500]
    # Docker's own 64 MB can be too little for parallel queries and index builds.
    shm_size: 256mb
    environment:
      POSTGRES_USER: copycast
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=localhost, --username=copycast]
      interval: 2s
      retries: 30
    restart: unless-stopped

  api:
    <<: *copycast
    ports:
      - ${COPYCAST_PUBLISH:-127.0.0.1:8080}:8080
    healthcheck:
      test: [CMD, curl, --fail, --silent, http://localhost:8080/readyz]

  worker:
    <<: *copycast
    command: [worker]
    deploy:
      replicas: 2

volumes:
  postgres:
  encoder:
