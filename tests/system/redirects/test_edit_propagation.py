"""An edit reaches every gateway's cache, also over a connection that breaks or stalls."""
import threading

import pytest

from harness import Serve, assert_leads, assert_redirect, at_once, cache_lookups, eventually
from harness import throughout, warm
from harness.links import create_all, edit, follow, new_url, rule
from harness.raw import RawConnection, head
from harness.relay import Relay
from harness.wire import request, unpack
from harness.wire_records import CLUSTER


@pytest.fixture
def serve(sandbox):
    return Serve(sandbox, shards=1, exposed=True, change_log_mb=1).start()


@pytest.fixture
def relayed(sandbox, serve):
    """(here, there, relay): `there` is a gateway that reaches every actor through the relay."""
    with Relay(sandbox.port(), int(serve.home.endpoint.rpartition(":")[2])) as relay:
        gateway = serve.add_gateway(join=relay.endpoint, actor_timeout_ms=30000)
        yield serve.api, serve.api_at(gateway), relay
        gateway.stop()


def wait_until_cut_off(api):
    eventually(lambda: api.visit("missing").status == 503, "the gateway to lose touch")


def test_an_idle_actor_lets_a_request_linger_until_there_is_news(serve):
    with serve.wire() as wire:
        known = {"version": wire.cluster().record["version"]}

        def lingers():
            wire.send(request("CLUSTER_WATCH", known, may_linger=True))
            return wire.receive(0.5) is None

        eventually(lingers, "the directory to be idle")
        assert not wire.call("CLUSTER_WATCH", known)["version"]
        serve.add("shard").start()
        assert unpack(CLUSTER, wire.receive()["body"])["version"] > known["version"]


def test_an_edit_shows_at_once_at_its_gateway_and_soon_at_another(deploy):
    deployment = deploy(gateways=2)
    here, there = map(deployment.api_at, deployment.gateways)
    link = warm(there, warm(here, here.create(custom_alias="Menu")))
    second, third = new_url(), new_url()
    for change, expected in [
        ({"long_url": second}, (302, second)), ({"state": "disabled"}, (410, None)),
        ({"state": "active", "password": "sesame"}, (200, None)),
        ({"password": None, "rules": [rule("split", 100, third)]}, (302, third)),
    ]:
        def shows(api):
            return all((reply.status, reply.location) == expected
                       for reply in map(api.visit, ("Menu", "MENU")))

        edit(here, link, **change)
        assert shows(here)
        eventually(lambda: shows(there), "the invalidation")
        here, there = there, here


def test_a_gateway_that_was_cut_off_catches_up_from_the_log(relayed):
    here, there, relay = relayed
    link, bystander = (warm(there, each) for each in create_all(here, [{}, {}]))
    with relay.cut():
        wait_until_cut_off(there)
        edited, created = edit(here, link, long_url=new_url()), here.create(custom_alias="missing")
        throughout(0.5, lambda: assert_leads(there, link), "the cached link")
    eventually(lambda: assert_leads(there, edited), "the invalidation")
    assert_leads(there, created)
    assert_leads(there, bystander)
    assert there.metrics().total("cache_resets_total") == 0


def test_a_gateway_that_missed_more_than_the_log_holds_starts_afresh(serve, relayed):
    here, there, relay = relayed
    link, bystander = (warm(there, each) for each in create_all(here, [{}, {}]))
    with relay.cut():
        wait_until_cut_off(there)
        edited = edit(here, link, long_url=new_url())
        for _ in range(3):
            create_all(here, [{"long_url": new_url().ljust(2000, "x")}] * 250)
        serve.home.restart()  # trims its log as it starts
        serve.wait_ready(serve.gateway)
        assert_leads(there, link)
    eventually(lambda: assert_leads(there, edited), "the entry to go")
    assert_leads(there, bystander)
    assert there.metrics().total("cache_resets_total") == 1


def test_a_gateway_whose_connection_went_silent_catches_up(relayed):
    here, there, relay = relayed
    link = warm(there, here.create())
    with relay.holding_replies():
        wait_until_cut_off(there)
        edited = edit(here, link, long_url=new_url())
        assert_leads(there, link)
    eventually(lambda: assert_leads(there, edited), "the invalidation")


def test_a_slow_fetch_does_not_put_the_old_value_back(relayed):
    here, there, relay = relayed
    overtaken = 0
    for link in create_all(here, [{}] * 8):
        warm(there, here.create())  # so the gateway has heard of the link
        with RawConnection(there.port) as visitor:
            with relay.holding_replies():
                visitor.send(head("GET", "/" + link["short_code"]))
                assert not visitor.has_input(0.05)
                edited = edit(here, link, long_url=new_url())
            overtaken += visitor.reply().location == link["long_url"]
        eventually(lambda: assert_leads(there, edited), "the edit to show")
        assert_leads(there, warm(there, edited))
    assert overtaken, "no fetch was read before its edit"


@pytest.mark.optimised
def test_visits_that_race_edits_never_see_an_older_value_here(deploy):
    deployment = deploy(gateways=2)
    here, there = map(deployment.api_at, deployment.gateways)
    link = here.create("https://example.com/0")
    edits, done = 60, threading.Event()

    def keep_editing():
        try:
            for number in range(1, edits + 1):
                assert_leads(here, edit(here, link, long_url=f"https://example.com/{number}"))
        finally:
            done.set()

    def keep_visiting(api):
        with api.kept_alive() as visitor:
            while not done.is_set():
                assert follow(visitor, link).status == 302

    at_once(5, lambda n: keep_visiting([here, there][n % 2]) if n else keep_editing())
    last = f"https://example.com/{edits}"
    assert_redirect(follow(here, link), last)
    eventually(lambda: follow(there, link).location == last, "the last edit to show")
    assert cache_lookups(there, "hit") > 0
