FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin hanbeon

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/hanbeon hanbeon
COPY --from=build /source/target/release/hanbeon /usr/local/bin/hanbeon
USER hanbeon
WORKDIR /var/lib/hanbeon
ENV HANBEON_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["hanbeon"]
CMD ["serve", "--config", "/etc/hanbeon.toml"]
