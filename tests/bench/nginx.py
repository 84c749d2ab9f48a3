"""The baseline: one nginx process that redirects from a static map and buffers its access log."""
from harness import proxies

from . import machine

CONNECTIONS = 16384
SITE = """
keepalive_requests 1000000000;
map_hash_max_size {map_size};
map_hash_bucket_size 256;
map $uri $destination {{ include links.map; }}
server {{
    listen 127.0.0.1:{port} backlog=65535 {tls};
    access_log access.log combined buffer=64k flush=1s;
    location / {{
        if ($destination = "") {{ return 404; }}
        add_header Cache-Control no-store;
        return 302 $destination;
    }}
}}
"""
TLS = "ssl; ssl_certificate %s; ssl_certificate_key %s; ssl_protocols TLSv1.2 TLSv1.3"


def start(sandbox, links, certificate=None):
    """Returns its port and its process id."""
    port = sandbox.port()
    (sandbox.directory / "links.map").write_text(
        "".join(f'/{code} "{url}";\n' for code, url in links))
    site = SITE.format(port=port, map_size=max(4 * len(links), 2048),
                       tls=TLS % certificate if certificate else "")
    with machine.on_server_core():
        return proxies.run_nginx(sandbox, site, port, CONNECTIONS, timeout=300)
