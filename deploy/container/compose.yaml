# One node with HTTPS: BASE_URL=https://sho.rt docker compose -f deploy/container/compose.yaml up -d
name: shortwire
services:
  shortwire:
    build: {context: ../.., dockerfile: deploy/container/Dockerfile, target: shortwire}
    restart: unless-stopped
    # Caches and buffers are sized to fit a limit, and otherwise to half of the machine.
    #mem_limit: 512m
    environment:
      SHORTWIRE_BASE_URL: ${BASE_URL:?what short links start with}
      SHORTWIRE_TLS_PROXY: caddy:443
      SHORTWIRE_LISTEN: "0.0.0.0:8080,[::]:8080"
      # The ranges of Docker's networks. No port of this service is published.
      SHORTWIRE_TRUSTED_PROXY: 172.16.0.0/12,192.168.0.0/16,fd00::/8
    volumes: ["data:/var/lib/shortwire"]
  caddy:
    build: {context: ../.., dockerfile: deploy/container/Dockerfile, target: caddy}
    restart: unless-stopped
    environment:
      SHORTWIRE_GATEWAY: shortwire:8080
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
networks:
  # Without IPv6 here, Docker would show every IPv6 visitor to Caddy under one IPv4 address.
  default: {enable_ipv6: true}
volumes:
  data:
  certificates:
