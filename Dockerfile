# `falsum route serve` in a container. docs/serve.md says how to run it. It has not yet been built.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --profile dist -p falsum

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home falsum \
    && install --directory --owner falsum /models
COPY --from=build /source/target/dist/falsum /usr/local/bin/falsum
USER 10001
WORKDIR /home/falsum
# Models are downloaded at the first start, and a volume here keeps them.
ENV HF_HOME=/models
EXPOSE 8080
# Off loopback, the server starts only with FALSUM_TOKEN or --token-file.
ENTRYPOINT ["falsum", "route", "serve", "--host", "0.0.0.0"]
CMD ["/policy.json"]
