FROM rust:1.95-slim-bookworm AS build
# BoringSSL is built from source.
RUN apt-get update \
 && apt-get install -y --no-install-recommends build-essential cmake git libclang-dev \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY xtask xtask
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin hermes-crawler \
 && cp target/release/hermes-crawler /usr/local/bin/

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation fonts-noto-cjk \
    tesseract-ocr tesseract-ocr-chi-sim tesseract-ocr-eng tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --user-group --no-create-home --home-dir /tmp crawler \
 && install -d -o crawler -g crawler /data
COPY --from=build /usr/local/bin/hermes-crawler /usr/local/bin/
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/hermes-crawler/

ENV MCP_TRANSPORT=streamable-http MCP_HOST=0.0.0.0 MCP_PORT=8000 DATA_DIR=/data
USER 1000:1000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s CMD ["hermes-crawler", "health"]
# The init process reaps the children of a browser that was killed.
ENTRYPOINT ["tini", "--", "hermes-crawler"]
CMD ["serve"]
