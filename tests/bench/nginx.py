"""The baseline: one nginx process that redirects from a static map and buffers its access log."""
import contextlib
import shutil
import subprocess

from harness import Api, eventually

from . import machine
from .load import require

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    access_log access.log combined buffer=64k flush=1s;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    keepalive_requests 1000000000;
    map_hash_max_size {map_size};
    map_hash_bucket_size 256;
    map $uri $destination {{ include links.map; }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            if ($destination = "") {{ return 404; }}
            add_header Cache-Control no-store;
            return 302 $destination;
        }}
    }}
}}
"""


@contextlib.contextmanager
def running(sandbox, links):
    """Gives its port and its process id."""
    directory, port = sandbox.directory / "nginx", sandbox.port()
    directory.mkdir()
    (directory / "links.map").write_text("".join(f'/{code} "{url}";\n' for code, url in links))
    (directory / "nginx.conf").write_text(
        CONFIGURATION.format(port=port, map_size=max(4 * len(links), 2048)))
    with machine.on_server_core():
        process = subprocess.Popen([shutil.which("nginx") or "/usr/sbin/nginx", "-p", directory,
                                    "-c", "nginx.conf", "-e", "stderr"])

    def is_up():
        require(process.poll() is None, "nginx did not start")
        return Api(port).get("/").status == 404

    try:
        eventually(is_up, "nginx to start", timeout=300)
        yield port, process.pid
    finally:
        process.terminate()
        process.wait()
