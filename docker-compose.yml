# docs/operations.md says how to start this.

x-password: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example in .env}

x-copycast: &copycast
  build: .
  environment:
    DATABASE_URL: postgres://copycast@postgres/copycast
    PGPASSWORD: *password
    # Passed on if they are set.
    GEMINI_API_KEY:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
  volumes:
    - encoder:/home/copycast/.cache
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # Long enough for calls in flight to be stored.
  stop_grace_period: 35s

services:
  postgres:
    image: postgres:17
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
