"""Cached redirects over HTTPS, through the shipped Caddyfile and the shipped nginx file."""
from harness import proxies

from . import load, machine, nginx, stock, traffic
from .redirects import run_nginx, run_shortwire

PROXIES = {"Caddy": proxies.shipped_caddy, "nginx": proxies.shipped_nginx}
CONNECTIONS = {"kept connections": "keep-alive", "a new connection each": "close"}
ORIGIN = "https://localhost"


def run_through(proxy, deployment, visits, seconds):
    cpu_before = machine.cpu_seconds(proxy.pid)
    result = run_shortwire(deployment, visits, seconds, proxy.port, origin=ORIGIN)
    result.cpu_seconds += machine.cpu_seconds(proxy.pid) - cpu_before
    return result


def run(options, sandbox):
    """It has no target, as the proxy sets the pace. The figures are for sizing."""
    links = stock.Links(options.stored)
    print(f"HTTPS: the proxy shares the server's core, against nginx serving TLS and the links "
          f"itself, {options.pairs} pairs of {options.seconds} s")
    deployment = stock.stocked(options, sandbox, links, trusted_proxy="127.0.0.1")
    traffic.visit_each(deployment.api.port,
                       list({each for each, *_ in traffic.choose_visits(links)}))
    port, pid = nginx.start(sandbox, links, proxies.certificate(sandbox))
    for name, start in PROXIES.items():
        with machine.on_server_core():
            proxy = start(sandbox, deployment.gateway.port)
        for kind, connection in CONNECTIONS.items():
            print(f" Through {name}, {kind}")
            visits = traffic.write_visits(sandbox.directory / "visits", links, connection)
            load.run_pairs(
                options.pairs, lambda: run_through(proxy, deployment, visits, options.seconds),
                lambda: run_nginx(port, pid, visits, options.seconds, origin=ORIGIN))
    return True
