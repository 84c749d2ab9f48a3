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
    port, pid = nginx.start(sandbox, links)
    ratio = load.compare(options.pairs,
                         lambda: run_shortwire(deployment, visits, options.seconds),
                         lambda: run_nginx(port, pid, visits, options.seconds))
    is_met = load.verdict(ratio >= AT_LEAST, f"a median ratio of at least {AT_LEAST}")
    if options.against:
        other = stock.stocked(options, sandbox, links, options.against, cache_mb=0)
        is_met &= load.keeps_up(options, lambda: run_shortwire(deployment, visits, options.seconds),
                                lambda: run_shortwire(other, visits, options.seconds))
    return is_met
