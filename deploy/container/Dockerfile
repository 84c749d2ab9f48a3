# From the checkout: docker build -f deploy/container/Dockerfile -t shortwire .
FROM debian:12-slim AS build
COPY . /source
RUN /source/deploy/package/build

# The Compose files take Caddy and etcd from Debian too, as those are the versions that are tested.
FROM debian:12-slim AS caddy
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates caddy \
    && rm -rf /var/lib/apt/lists/*
COPY deploy/caddy/Caddyfile /etc/caddy/Caddyfile
ENV XDG_DATA_HOME=/data
CMD ["caddy", "run", "--config", "/etc/caddy/Caddyfile"]

FROM debian:12-slim AS etcd
RUN apt-get update && apt-get install --yes --no-install-recommends etcd-server \
    && rm -rf /var/lib/apt/lists/*
CMD ["etcd"]

FROM debian:12-slim AS shortwire
COPY --from=build /source/build/shortwire_*.deb /tmp/
RUN apt-get update && apt-get install --yes --no-install-recommends /tmp/shortwire_*.deb ca-certificates curl \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o shortwire -g shortwire -m 700 /secrets
USER shortwire
ENV SHORTWIRE_DATA=/var/lib/shortwire SHORTWIRE_LISTEN=0.0.0.0:8080
VOLUME /var/lib/shortwire
EXPOSE 8080
HEALTHCHECK --interval=5s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["shortwire"]
CMD ["serve"]
