"""Rate limits. Allowances are so small that a test is over before one token comes back."""
import contextlib
import time

import pytest

from harness import Serve, assert_leads, assert_problem, assert_redirect, eventually, unique, warm
from harness.accounts import SCOPES, json_of, make_tenant
from harness.raw import RawConnection, head

A, B = "198.51.100.1", "198.51.100.2"


@pytest.fixture
def behind_proxy(sandbox):
    """Limits are the gateway's alone, so one shape will do."""
    return lambda **settings: Serve(sandbox, trusted_proxy="127.0.0.1", **settings).start()


def coming_from(address):
    return {"X-Forwarded-For": address}


def shorten(api, address=A):
    return api.shorten(f"https://example.com/{unique()}", headers=coming_from(address))


def bulk(api, count):
    return api.post("/api/v1/shorten/bulk",
                    json={"links": [{"long_url": "https://example.com/"}] * count})


def assert_limited(reply, flag):
    assert flag in assert_problem(reply, 429, "rate_limited")["detail"]
    assert int(reply.headers["Retry-After"]) <= 60


def test_guests_are_limited_by_address_and_ipv6_by_its_64(behind_proxy):
    deployment = behind_proxy(limit_address_creates=2, guests="on")
    guest, keyed = deployment.guest, make_tenant(deployment.api).api
    for first, second, third in [(A, f"{B}, {A}", f"::ffff:{A}"),
                                 ("2001:db8::1", "2001:db8::ffff:0:0:2", "2001:DB8:0:0:1::")]:
        assert shorten(guest, first).status == shorten(keyed, first).status == 201
        assert shorten(guest, second).status == 201
        assert_limited(shorten(guest, third), "--limit-address-creates")
        assert shorten(keyed, third).status == 201
    assert shorten(guest, B).status == shorten(guest, "2001:db8:0:1::1").status == 201
    assert deployment.api.metrics().total("rate_limited_total", limit="creates") == 2


def test_requests_with_a_key_do_not_count_against_their_address(behind_proxy):
    deployment = behind_proxy(limit_address_creates=2, limit_reports=1)
    first, second = (make_tenant(deployment.api).api for _ in range(2))
    assert bulk(first, 5).status == bulk(second, 5).status == 200
    body = {"code": first.create()["short_code"], "reason": "spam"}
    reporters = [first, first, second, first.with_key("wrong"), first.with_key(None)]
    statuses = [each.post("/api/v1/reports", json=body).status for each in reporters]
    assert statuses == [201, 429, 201, 201, 429]


def test_an_untrusted_peer_cannot_choose_its_address(sandbox):
    deployment = Serve(sandbox, limit_address_creates=1, guests="on").start()
    api = deployment.guest
    assert "--trusted-proxy" not in deployment.gateway.log
    assert shorten(api, A).status == 201
    assert_limited(shorten(api, B), "--limit-address-creates")
    eventually(lambda: "--trusted-proxy" in deployment.gateway.log)


def test_creates_are_limited_by_key_and_by_tenant(behind_proxy):
    deployment = behind_proxy(limit_key_creates=2, limit_tenant_creates=3)
    tenant, other = make_tenant(deployment.api), make_tenant(deployment.api)
    second = tenant.api_with(*SCOPES)
    link = tenant.api.create()
    assert shorten(tenant.api, A).status == 201
    assert_limited(shorten(tenant.api, B), "--limit-key-creates")
    assert shorten(second).status == 201
    for _ in range(3):  # a refusal costs the key nothing, or its own limit would be named
        assert_limited(shorten(second), "--limit-tenant-creates")
    assert shorten(other.api).status == 201
    assert tenant.api.link(link["short_code"]).status == 200 and assert_leads(tenant.api, link)


def test_bulk_counts_each_link_and_is_refused_whole(behind_proxy):
    api = make_tenant(behind_proxy(limit_key_creates=5).api).api
    assert bulk(api, 3).status == 200
    assert_limited(bulk(api, 4), "--limit-key-creates")
    assert json_of(api.get("/api/v1/me"))["links_used"] == 3
    assert bulk(api, 2).status == 200


def test_the_allowance_comes_back_as_retry_after_says(behind_proxy):
    api = make_tenant(behind_proxy(limit_key_creates=30).api).api
    assert bulk(api, 30).status == 200
    reply = eventually(lambda: (each := shorten(api)).status == 429 and each)
    assert int(reply.headers["Retry-After"]) <= 2
    eventually(lambda: shorten(api).status == 201)


def test_failures_never_refuse_a_valid_key(behind_proxy):
    deployment = behind_proxy(limit_failed_auth=3)
    valid = make_tenant(deployment.api).api
    wrong = valid.with_key(valid.key[:-8] + "00000000")

    def ask(api, address=A):
        return api.get("/api/v1/me", headers=coming_from(address))

    assert [ask(wrong).status for _ in range(3)] == [401] * 3
    assert_limited(ask(wrong), "--limit-failed-auth")
    assert_limited(ask(valid.with_key("sw_0000000000_" + "0" * 32)), "--limit-failed-auth")
    assert ask(valid).status == ask(deployment.api).status == 200
    assert_problem(ask(wrong, B), 401, "invalid_key")


def test_made_up_keys_do_not_hide_a_key_that_was_just_issued(sandbox):
    deployment = Serve(sandbox, shards=1, gateways=2).start()
    other = deployment.api_at(deployment.gateways[1])
    made_up = head("GET", "/api/v1/me", f"Authorization: Bearer sw_0000000000_{'0' * 32}")
    with contextlib.ExitStack() as stack:
        *guessers, owner = [stack.enter_context(RawConnection(other.port)) for _ in range(41)]
        for _ in range(3):
            deployment.gateways[1].pause()
            make_tenant(deployment.api)  # answers the request that the gateway had left waiting
            key = make_tenant(deployment.api).api.key
            for guesser in guessers:
                guesser.send(made_up)
            owner.send(head("GET", "/api/v1/me", f"Authorization: Bearer {key}"))
            deployment.gateways[1].resume()
            assert owner.reply().status == 200
            assert {guesser.reply().status for guesser in guessers} <= {401, 429}


def test_a_scanner_is_slowed_and_links_still_work_from_its_address(behind_proxy):
    deployment = behind_proxy(limit_misses=3)
    api = deployment.api
    cached, later = warm(api, api.create()), api.create(not_before="2099-01-01")
    cold = json_of(bulk(api, 100))["results"]

    def visit(code, address=A):
        return api.visit(code, headers=coming_from(address))

    def scan(stack):
        request = head("GET", f"/{unique()}", f"X-Forwarded-For: {A}")
        return stack.enter_context(RawConnection(api.port)).send(request)

    assert [visit(unique()).status for _ in range(3)] == [404] * 3
    started = time.monotonic()
    with contextlib.ExitStack() as stack:
        scanners = [scan(stack) for _ in range(200)]
        for link in [cached, *cold[:50]]:
            assert_redirect(visit(link["short_code"]), link["long_url"])
        statuses = [scanner.reply().status for scanner in scanners]
    assert statuses.count(429) > 195 and time.monotonic() - started > 195 / 200

    def shard_reads():
        return api.metrics().total("actor_requests_total", role="shard", kind="read")

    before, started = shard_reads(), time.monotonic()
    for _ in range(600):
        with contextlib.ExitStack() as hanging_up:
            scan(hanging_up)
    assert_redirect(visit(cold[50]["short_code"]), cold[50]["long_url"])
    # The rest is the gateway's following of the shards' logs.
    assert shard_reads() - before < 30 + 230 * (time.monotonic() - started)

    for code in unique(), later["short_code"]:
        refused = eventually(lambda: (each := visit(code)).status == 429 and each)
        assert refused.headers.get_content_type() == "text/html"
        assert refused.headers["Cache-Control"] == "no-store"
        assert int(refused.headers["Retry-After"]) > 0
        assert visit(code, B).status == 404


def test_links_that_exist_cost_no_allowance(behind_proxy):
    api = behind_proxy(limit_misses=1, cache_mb=0).api
    link = api.create()
    assert all(assert_leads(api, link) for _ in range(20))


def test_scanning_with_a_key_limits_only_that_key(behind_proxy):
    tenant = make_tenant(behind_proxy(limit_misses=3).api)
    for ask in (tenant.api.link, tenant.api.stats, tenant.api.delete):
        assert_problem(ask(unique()), 404)
    assert_limited(tenant.api.link(unique()), "--limit-misses")
    assert_problem(tenant.api_with(*SCOPES).link(unique()), 404)
    link = tenant.api.create()
    for ask, status in (tenant.api.link, 200), (tenant.api.stats, 200), (tenant.api.delete, 204):
        assert ask(link["short_code"]).status == status


def test_the_operator_is_not_limited(behind_proxy):
    api = behind_proxy(limit_address_creates=1, limit_key_creates=1, limit_tenant_creates=1,
                       limit_misses=1).api
    assert [(shorten(api).status, api.link(unique()).status) for _ in range(5)] == [(201, 404)] * 5
    assert shorten(make_tenant(api).api).status == 201


def test_the_defaults_let_a_script_make_1000_links(sandbox):
    deployment = Serve(sandbox).start()
    with make_tenant(deployment.api).api.kept_alive() as api:
        for number in range(1000):
            assert api.link(f"link-{number}").status == 404
            api.create(custom_alias=f"link-{number}")
        assert all("short_code" in each for each in json_of(bulk(api, 1000))["results"])
