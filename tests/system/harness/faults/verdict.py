"""Once the faults are over: reading everything back, and holding the history to the guarantees."""
import contextlib

from ..accounts import json_of, list_all
from ..click_stream import export
from ..polling import eventually
from .history import DONE, GONE, check_clicks, check_leases, check_links, check_tenants

SAMPLE = 300


def _insist(clients, gateway, kind, code):
    def answered():
        operation = clients.look_up(gateway, kind, code)
        return operation.outcome == DONE and operation
    return eventually(answered, f"an answer about {code}").value


def _check_caches(clients, values):
    """Of the links that were both visited and changed, so that a cache could be wrong."""
    visited, changed = ({(each.key, each.via if kind == "visit" else "")
                         for each in clients.history if each.kind == kind}
                        for kind in ("visit", "write"))
    for gateway in clients.gateways:
        for code, value in values.items():
            if (code, gateway.name) in visited and (code, "") in changed:
                try:
                    eventually(lambda: _insist(clients, gateway, "visit", code) == value,
                               timeout=10)
                except AssertionError:
                    yield f"the cache of {gateway.name} has an outdated {code}"
                    return


def _check_listing(api, values):
    links = eventually(lambda: list_all(api, "links", tag="struck", limit=200), "the listing")
    listed = {link["short_code"]: link["long_url"] for link in links}
    if len(listed) < len(links):
        yield "a link is listed twice"
    yield from (f"{code} is {value}, but listed as {listed.get(code)}"
                for code, value in values.items()
                if listed.get(code) != (None if value == GONE else value))


def _check_clicks(api, history, steady_gateways):
    found = ["analytics does not answer"]

    def have_arrived():
        stored = [(click["event_id"], click["code"]) for click in export(api)]
        codes = sorted({code for _, code in stored})
        replies = {code: api.stats(code) for code in codes[::len(codes) // SAMPLE + 1]}
        stats = {code: json_of(reply) for code, reply in replies.items()
                 if reply.status not in (404, 410)}
        counted = {code: each["human_clicks"] + each["bot_clicks"] for code, each in stats.items()}
        found[:] = check_clicks(history, stored, counted, steady_gateways)
        return counted and not found

    with contextlib.suppress(AssertionError):
        eventually(have_arrived, interval=1)
    return found


def read_back(clients):
    """The value of every link that was ever asked for. It becomes part of the history."""
    codes = {each.key for each in clients.history if each.kind == "claim" and each.key}
    return {code: _insist(clients, clients.gateways[0], "read", code) for code in codes}


def broken_guarantees(clients, api, steady_gateways=()):
    values, history = read_back(clients), clients.history
    tenants = eventually(lambda: list_all(api, "tenants", limit=200), "the tenants")
    return [*_check_caches(clients, values), *check_links(history), *check_leases(history),
            *_check_listing(api, values),
            *check_tenants(history, [tenant["name"] for tenant in tenants]),
            *_check_clicks(api, history, {gateway.name for gateway in steady_gateways})]
