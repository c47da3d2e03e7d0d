FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home copycast \
 && install -d -o copycast /home/copycast/.cache
COPY --from=build /source/target/release/copycast /usr/local/bin/
USER copycast
WORKDIR /home/copycast
EXPOSE 8080
ENTRYPOINT ["copycast"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
