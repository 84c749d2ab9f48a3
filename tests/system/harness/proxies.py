"""Caddy and nginx in front of a gateway, on loopback: as shipped, or with their own defaults."""
import shutil
import subprocess
from collections import namedtuple

from .daemons import run_daemon
from .polling import WAIT_LIMIT_S
from .process import ROOT

Proxy = namedtuple("Proxy", "port pid")
NGINX = shutil.which("nginx") or "/usr/sbin/nginx"


def certificate(sandbox):
    """The files of a self-signed certificate for localhost, and of its key."""
    files = sandbox.directory / "localhost.crt", sandbox.directory / "localhost.key"
    if not files[0].exists():
        subprocess.run([*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                        "-days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost".split(),
                        "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def _run_caddy(sandbox, caddyfile, port, **environment):
    path = sandbox.directory / f"Caddyfile.{port}"
    # Without automatic HTTPS it asks no authority for a certificate.
    options = "\n{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n"
    path.write_text(replaced(caddyfile, {"\n{\n": options}))
    child = run_daemon(sandbox, ["caddy", "run", "--adapter", "caddyfile", "--config", path], port,
                       HOME=str(sandbox.directory), XDG_DATA_HOME="caddy-data",
                       XDG_CONFIG_HOME="caddy-config", **environment)
    return Proxy(port, child.pid)


def default_caddy(sandbox, gateway_port):
    port = sandbox.port()
    site = f"\n{{\n}}\nhttp://:{port} {{\nreverse_proxy 127.0.0.1:{gateway_port}\n}}\n"
    return _run_caddy(sandbox, site, port)


def shipped_caddy(sandbox, gateway_port):
    port = sandbox.port()
    caddyfile = replaced((ROOT / "deploy/caddy/Caddyfile").read_text(), {
        "https:// {": f"https://:{port} {{",
        "tls {\n\t\ton_demand\n\t}": "tls %s %s" % certificate(sandbox)})
    return _run_caddy(sandbox, caddyfile, port, SHORTWIRE_GATEWAY=f"127.0.0.1:{gateway_port}")


def run_nginx(sandbox, http_block, port, connections=4096, timeout=WAIT_LIMIT_S):
    """One process. Its files go into the sandbox's directory."""
    path = sandbox.directory / f"nginx.{port}.conf"
    temporary = "".join(f"{kind}_temp_path .;"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    path.write_text(f"daemon off; master_process off; pid nginx.{port}.pid;\n"
                    f"events {{ worker_connections {connections}; }}\n"
                    f"http {{ {temporary} access_log off;\n{http_block} }}\n")
    child = run_daemon(sandbox, [NGINX, "-p", sandbox.directory, "-c", path, "-e", "stderr"], port,
                       timeout)
    return Proxy(port, child.pid)


def default_nginx(sandbox, gateway_port):
    port = sandbox.port()
    return run_nginx(sandbox, f"""
        upstream gateway {{ server 127.0.0.1:{gateway_port}; }}
        server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass http://gateway; }} }}""", port)


def shipped_nginx(sandbox, gateway_port, plain_port=None):
    port, (chain, key) = sandbox.port(), certificate(sandbox)
    return run_nginx(sandbox, replaced((ROOT / "deploy/nginx/shortwire.conf").read_text(), {
        "127.0.0.1:8080": f"127.0.0.1:{gateway_port}", "listen 443": f"listen 127.0.0.1:{port}",
        "listen 80": f"listen 127.0.0.1:{plain_port or sandbox.port()}", "listen [::]": "# ",
        "/etc/letsencrypt/live/sho.rt/fullchain.pem": str(chain),
        "/etc/letsencrypt/live/sho.rt/privkey.pem": str(key)}), port)
