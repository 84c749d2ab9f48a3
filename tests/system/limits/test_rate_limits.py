"""Rate limits. Allowances are so small that a test is over before one token comes back."""
import pytest

from harness import Serve, assert_leads, assert_problem, assert_redirect, eventually, unique, warm
from harness.accounts import SCOPES, json_of, make_tenant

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


def test_creates_are_limited_by_address_and_ipv6_by_its_64(behind_proxy):
    deployment = behind_proxy(limit_address_creates=2, guests="on")
    guest, keyed = deployment.guest, make_tenant(deployment.api).api
    for first, second, third in [(A, f"{B}, {A}", f"::ffff:{A}"),
                                 ("2001:db8::1", "2001:db8::ffff:0:0:2", "2001:DB8:0:0:1::")]:
        assert shorten(guest, first).status == shorten(keyed, second).status == 201
        for api in (guest, keyed):
            assert_limited(shorten(api, third), "--limit-address-creates")
    assert shorten(guest, B).status == shorten(guest, "2001:db8:0:1::1").status == 201
    assert deployment.api.metrics().total("rate_limited_total", limit="creates") == 4


def test_an_untrusted_peer_cannot_choose_its_address(sandbox):
    deployment = Serve(sandbox, limit_address_creates=1).start()
    api = make_tenant(deployment.api).api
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


def test_scanning_spares_the_shards_and_blocks_no_cached_redirect(behind_proxy):
    deployment = behind_proxy(limit_misses=3)
    api = deployment.api
    cached, cold = warm(api, api.create()), api.create()

    def visit(code, address=A):
        return api.visit(code, headers=coming_from(address))

    def shard_reads():
        return api.metrics().total("actor_requests_total", role="shard", kind="read")

    assert [visit(unique()).status for _ in range(3)] == [404] * 3
    before = shard_reads()
    replies = [visit(unique()) for _ in range(600)]
    # What remains is the gateway's following of the shards' logs, and a token every 20 s.
    assert shard_reads() - before < len(replies) / 4
    assert sum(reply.status == 429 for reply in replies) > 595

    refused = eventually(lambda: (each := visit(unique())).status == 429 and each)
    assert refused.headers.get_content_type() == "text/html"
    assert refused.headers["Cache-Control"] == "no-store"
    assert int(refused.headers["Retry-After"]) > 0
    assert_redirect(visit(cached["short_code"]), cached["long_url"])
    assert visit(unique(), B).status == 404
    for address in (B, A):
        assert_redirect(visit(cold["short_code"], address), cold["long_url"])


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
    assert_leads(tenant.api, tenant.api.create())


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
