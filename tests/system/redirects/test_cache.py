"""The gateway's cache: what it spares the shards, and that it never outlives a change."""
import contextlib

import pytest

from harness import Split, assert_leads, assert_redirect, at_once, cache_lookups, eventually
from harness import throughout, unique, warm
from harness.raw import RawConnection, head


def test_a_cached_link_is_not_fetched_again(deploy):
    api = deploy().api
    link = warm(api, api.create())
    hits, misses = cache_lookups(api, "hit"), cache_lookups(api, "miss")
    for _ in range(20):
        assert_leads(api, link)
    assert (cache_lookups(api, "hit"), cache_lookups(api, "miss")) == (hits + 20, misses)


def test_a_redirect_writes_nothing_to_a_shard(deploy):
    api = deploy(cache_mb=0).api
    link = api.create()
    writes = api.metrics().total("actor_requests_total", role="shard", kind="write")
    for _ in range(20):
        assert_leads(api, link)
    assert api.metrics().total("actor_requests_total", role="shard", kind="write") == writes
    assert (cache_lookups(api, "hit"), cache_lookups(api, "miss")) == (0, 20)
    assert api.metrics().total("cache_bytes") == 0


def test_a_miss_is_remembered_briefly(deploy):
    api = deploy().api

    def is_remembered():
        before = cache_lookups(api, "hit")
        return api.visit("missing").status == 404 and cache_lookups(api, "hit") > before

    eventually(is_remembered, "a negative entry")
    eventually(lambda: not is_remembered(), "the entry to lapse")


def test_the_gateway_that_takes_a_change_shows_it_at_once(api):
    for _ in range(10):
        alias = unique("Menu")
        assert [api.visit(each).status for each in (alias, alias.lower())] == [404, 404]
        link = api.create(custom_alias=alias)
        assert_leads(api, link)
        assert_redirect(api.visit(alias.lower()), link["long_url"])
        assert api.delete(alias).status == 204
        assert [api.visit(each).status for each in (alias, alias.lower())] == [410, 410]


@pytest.mark.optimised
def test_visits_that_race_a_delete_do_not_bring_the_link_back(api):
    def visit_or_delete(number, code):
        if number == 0:
            return api.delete(code).status, api.visit(code).status
        return api.visit(code).status

    for _ in range(15):
        code = api.create()["short_code"]
        deleter, *visitors = at_once(6, lambda number: visit_or_delete(number, code))
        assert deleter == (204, 410) and set(visitors) <= {302, 410}
        assert api.visit(code).status == 410


@pytest.mark.optimised
def test_one_visit_fetches_while_the_others_wait(sandbox):
    deployment = Split(sandbox, shards=1, actor_timeout_ms=30000).start()
    api, [shard] = deployment.api, deployment.shards
    link = api.create()
    warm(api, api.create())  # so the gateway has heard of both
    misses = cache_lookups(api, "miss")
    shard.pause()
    with contextlib.ExitStack() as stack:
        visitors = [stack.enter_context(RawConnection(api.port)) for _ in range(16)]
        for visitor in visitors:
            visitor.send(head("GET", "/" + link["short_code"]))
        assert not visitors[-1].has_input(0.5)
        shard.resume()
        for visitor in visitors:
            assert_redirect(visitor.reply(), link["long_url"])
    assert cache_lookups(api, "miss") == misses + 1
    assert cache_lookups(api, "shared") > 0


def test_a_change_reaches_the_other_gateway(deploy):
    deployment = deploy(gateways=2)
    here, there = map(deployment.api_at, deployment.gateways)
    assert there.visit("Menu").status == 404
    link = warm(there, here.create(custom_alias="Menu"))
    bystander = warm(there, here.create())
    assert_redirect(there.visit("MENU"), link["long_url"])

    assert here.delete("Menu").status == 204
    eventually(lambda: there.visit("Menu").status == 410, "the invalidation")
    assert there.visit("MENU").status == 410
    assert there.metrics().total("cache_invalidations_total") > 0
    misses = cache_lookups(there, "miss")
    assert_leads(there, bystander)
    assert cache_lookups(there, "miss") == misses


def test_a_paused_gateway_catches_up(deploy):
    deployment = deploy(gateways=2)
    here, there = map(deployment.api_at, deployment.gateways)
    codes = [warm(there, here.create())["short_code"] for _ in range(6)]
    deployment.gateways[1].pause()
    for code in codes:
        assert here.delete(code).status == 204
    deployment.gateways[1].resume()
    eventually(lambda: all(there.visit(code).status == 410 for code in codes), "the invalidations")


def test_a_gateway_catches_up_on_changes_from_before_a_shards_crash(sandbox):
    deployment = Split(sandbox, shards=1, gateways=2).start()
    here, there = map(deployment.api_at, deployment.gateways)
    code = warm(there, here.create())["short_code"]
    deployment.gateways[1].pause()
    assert here.delete(code).status == 204
    deployment.shards[0].kill()
    deployment.start(wait=False).gateways[1].resume()
    eventually(lambda: there.visit(code).status == 410, "the invalidation")


def create_bulky(api, count):
    """Links of 2 KB each."""
    def create_some(_):
        with api.kept_alive() as session:
            return [session.create(f"https://example.com/{unique()}".ljust(2000, "x"))
                    for _ in range(count // 8)]

    return sum(at_once(8, create_some), [])


def test_a_gateway_that_missed_more_than_the_log_holds_distrusts_its_entries(sandbox):
    deployment = Split(sandbox, shards=1, gateways=2, change_log_mb=1).start()
    here, there = map(deployment.api_at, deployment.gateways)
    deleted, kept = warm(there, here.create()), warm(there, here.create())
    resets = there.metrics().total("cache_resets_total")
    deployment.gateways[1].pause()
    here.create()  # answers the paused gateway's waiting request for news
    throughout(0.5, lambda: assert_leads(here, kept))
    assert here.delete(deleted["short_code"]).status == 204
    create_bulky(here, 1000)
    deployment.shards[0].restart()  # trims its log as it starts
    deployment.wait_ready(deployment.gateway).gateways[1].resume()
    eventually(lambda: there.visit(deleted["short_code"]).status == 410, "the entry to go")
    assert there.metrics().total("cache_resets_total") > resets
    assert_leads(there, kept)


def test_a_small_cache_stays_in_bounds_and_a_scan_spares_a_popular_link(deploy):
    api = deploy(cache_mb=1).api
    links = create_bulky(api, 1000)
    popular = warm(api, api.create())
    with api.kept_alive() as session:
        for link in [popular] * 5 + links:
            assert_leads(session, link)
    metrics = api.metrics()
    assert 0 < metrics.total("cache_bytes") <= 1 << 20
    assert metrics.total("cache_evictions_total") > 0
    assert_leads(api, popular)
    assert cache_lookups(api, "miss") == metrics.total("cache_lookups_total", result="miss")
