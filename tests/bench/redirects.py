"""Cached redirects over keep-alive connections, with every click counted."""
import json

from harness import Serve, eventually

from . import load, machine, nginx, traffic
from .load import CheckFailed, require

AT_LEAST = 0.6


def counted_clicks(api):
    """Waits until analytics has stored exactly one click for each redirect, and says how many."""
    def counts():
        metrics = api.metrics()
        return (metrics.total("redirects_total", outcome="redirected"),
                metrics.total("clicks_stored_total"))

    try:
        eventually(lambda: len(set(counts())) == 1, interval=0.1)
    except AssertionError:
        raise CheckFailed("%d redirects were served and %d clicks stored" % counts()) from None
    return counts()[1]


def run_shortwire(deployment, visits, seconds):
    api, pid = deployment.api, deployment.home.pid
    clicks_before, cpu_before = counted_clicks(api), machine.cpu_seconds_once_idle(pid)
    result = load.send_visits(deployment.gateway.port, visits, seconds)
    clicks = counted_clicks(api) - clicks_before
    result.cpu_seconds = machine.cpu_seconds_once_idle(pid) - cpu_before
    # wrk does not wait for the last reply on each connection.
    require(result.replies <= clicks <= result.sent, f"{clicks:.0f} clicks stored for {result}")
    return result


def run_nginx(port, pid, visits, seconds):
    cpu_before = machine.cpu_seconds(pid)
    result = load.send_visits(port, visits, seconds)
    result.cpu_seconds = machine.cpu_seconds(pid) - cpu_before
    return result


def check_rollups(api, links):
    """Every stored click must be in the stats of its link."""
    replies = traffic.exchange_all(api.port, (
        traffic.request("GET", f"/api/v1/links/{code}/stats", f"Authorization: Bearer {api.key}")
        for code, _ in links))
    shown = sum(stats["human_clicks"] + stats["bot_clicks"]
                for stats in (json.loads(body) for _, body in replies))
    stored = counted_clicks(api)
    require(shown == stored, f"{stored:.0f} clicks were stored, but stats show {shown}")
    print(f"  every reply was right, and stats show all {shown:,} clicks")


def run(options, sandbox):
    print(f"Cached redirects: {options.links:,} links, {load.CONNECTIONS} connections, "
          f"{options.pairs} pairs of {options.seconds} s")
    deployment = Serve(sandbox, shards=1)
    with machine.on_server_core():
        deployment.start()
    links = traffic.create_links(deployment.api, options.links)
    traffic.visit_each(deployment.gateway.port, links)
    visits = traffic.write_visits(sandbox.directory / "visits", links)
    with nginx.running(sandbox, links) as (port, pid):
        ratio = load.compare(options.pairs,
                             lambda: run_shortwire(deployment, visits, options.seconds),
                             lambda: run_nginx(port, pid, visits, options.seconds))
    check_rollups(deployment.api, links)
    return load.verdict(ratio >= AT_LEAST, f"a median ratio of at least {AT_LEAST}")
