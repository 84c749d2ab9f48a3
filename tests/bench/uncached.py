"""Redirects with the cache off, so that each one reads from the shard."""
from . import load, nginx, stock, traffic
from .redirects import run_nginx, run_shortwire

AT_LEAST = 0.35


def run(options, sandbox):
    links = stock.Links(options.stored)
    print(f"Redirects with the cache off: {len(links):,} links, {load.CONNECTIONS} connections, "
          f"{options.pairs} pairs of {options.seconds} s")
    deployment = stock.stocked(options, sandbox, links, cache_mb=0)
    visits = traffic.write_visits(sandbox.directory / "visits", links)
    with nginx.running(sandbox, links) as (port, pid):
        ratio = load.compare(options.pairs,
                             lambda: run_shortwire(deployment, visits, options.seconds),
                             lambda: run_nginx(port, pid, visits, options.seconds))
    return load.verdict(ratio >= AT_LEAST, f"a median ratio of at least {AT_LEAST}")
