"""All visits to one link with max_clicks: counted exactly, and nearly as fast as without."""
import json
from operator import itemgetter

from harness import Serve, eventually

from . import load, machine, traffic
from .load import require
from .redirects import redirects_served, run_shortwire

SMALL_LIMIT, LARGE_LIMIT = 10_000, 10**9
AT_LEAST = 0.8


def start(sandbox, program=None):
    deployment = Serve(sandbox, shards=1)
    deployment.home.binary = program or deployment.home.binary
    with machine.on_server_core():
        return deployment.start()


def hot_link(deployment, name, **fields):
    """(code, the file of its visits)"""
    # The harness's client would hold another build to this one's description of the API.
    body = json.dumps({"long_url": next(traffic.destinations(1))} | fields)
    create = traffic.request("POST", "/api/v1/shorten", f"Content-Length: {len(body)}",
                             f"Authorization: Bearer {deployment.api.key}", body=body)
    [(_, reply)] = traffic.exchange_all(deployment.gateway.port, [create])
    link = itemgetter("short_code", "long_url")(json.loads(reply))
    return link[0], traffic.write_visits(deployment.sandbox.directory / name, [link])


def check_small_limit(deployment):
    code = deployment.api.create(max_clicks=SMALL_LIMIT)["short_code"]
    visit = traffic.request("GET", f"/{code}", *traffic.BROWSER_HEADERS,
                            "User-Agent: " + traffic.USER_AGENTS[0].format(130, 6000, 0))
    replies = traffic.exchange_all(deployment.gateway.port, [visit] * 2 * SMALL_LIMIT)
    statuses = sorted(head.split()[1] for head, _ in replies)
    require(statuses == ["302"] * SMALL_LIMIT + ["410"] * SMALL_LIMIT,
            f"{statuses.count('302')} visits got through a limit of {SMALL_LIMIT}")
    print(f"  exactly {SMALL_LIMIT:,} of {len(replies):,} visits got through")


def run(options, sandbox):
    print(f"A hot link with max_clicks: {options.pairs} pairs of {options.seconds} s")
    deployment = start(sandbox)
    api = deployment.api
    check_small_limit(deployment)
    code, limited = hot_link(deployment, "limited", max_clicks=LARGE_LIMIT)
    _, unlimited = hot_link(deployment, "unlimited")
    spent = 0

    def run_limited():
        nonlocal spent
        before = redirects_served(api.metrics())
        result = run_shortwire(deployment, limited, options.seconds)
        spent += int(redirects_served(api.metrics()) - before)
        return result

    def run_unlimited():
        return run_shortwire(deployment, unlimited, options.seconds)

    runs = load.run_pairs(options.pairs, run_limited, run_unlimited, ("limited", "no limit"))
    try:
        eventually(lambda: api.link(code).json["clicks_left"] == LARGE_LIMIT - spent)
    except AssertionError:
        raise load.CheckFailed(f"clicks_left does not show {spent} redirects") from None
    print(f"  clicks_left accounts for all {spent:,} redirects")
    is_met = load.verdict(load.median_ratio(load.RATE, *runs) >= AT_LEAST,
                          f"at least {AT_LEAST} of the rate without a limit")
    if options.against:
        print(" Without a limit")
        other = start(sandbox, options.against)
        _, visits = hot_link(other, "other")
        is_met &= load.keeps_up(options, run_unlimited,
                                lambda: run_shortwire(other, visits, options.seconds))
    return is_met
