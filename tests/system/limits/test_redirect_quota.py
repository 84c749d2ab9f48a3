"""A tenant's redirect_quota, which analytics drives."""
import datetime

from harness import Split, assert_redirect, eventually, throughout
from harness.accounts import json_of, make_tenant
from harness.click_stream import add_clicks, made_up
from harness.links import IPHONE, follow, stats_with

HUMAN = {"User-Agent": IPHONE}
LONGER_THAN_A_CHECK_S = 0.7


def click(api, link, times=1, headers=HUMAN):
    for _ in range(times):
        assert_redirect(follow(api, link, headers), link["long_url"])


def answers(api, link, status):
    """Asks without spending a click."""
    return lambda: follow(api, link, HUMAN, method="HEAD").status == status


def test_a_tenant_over_its_quota_gets_429_until_it_is_raised(api):
    tenant, other = make_tenant(api, redirect_quota=3), make_tenant(api)
    link, unvisited, foreign = tenant.api.create(), tenant.api.create(), other.api.create()
    last_month = datetime.date.fromisoformat(link["created_at"][:8] + "01") - datetime.timedelta(1)
    add_clicks(api, made_up(tenant.id, "old", f"{last_month}T23:59:59Z", 9))
    click(api, link, 2)
    click(api, link, 5, {"User-Agent": "curl/8.5.0"})
    click(api, foreign, 4)
    eventually(lambda: json_of(tenant.api.get("/api/v1/me"))["redirects_used"] == 2)
    throughout(LONGER_THAN_A_CHECK_S, answers(api, link, 302))

    click(api, link)
    eventually(answers(api, link, 429))
    refusal = follow(api, unvisited, HUMAN)
    assert (refusal.status, refusal.headers.get_content_type()) == (429, "text/html")
    assert int(refusal.headers["Retry-After"]) > 0
    assert "no-store" in refusal.headers["Cache-Control"]
    click(api, foreign)
    stats_with(other.api, foreign, 5)
    assert json_of(tenant.api.get("/api/v1/me"))["redirects_used"] == 3

    for quota, status in (4, 302), (0, 429), (None, 302):
        tenant.edit(redirect_quota=quota)
        eventually(answers(api, link, status), f"a quota of {quota} to give {status}")


def test_a_quota_holds_at_every_gateway_and_through_an_outage_of_analytics(sandbox):
    split = Split(sandbox, shards=1, gateways=2).start()
    api, second = map(split.api_at, split.gateways)
    metered = make_tenant(api, redirect_quota=2).api.create()
    for gateway in api, second:
        click(gateway, metered)
    split.gateways[1].restart()
    split.wait_ready()
    for gateway in api, second:
        eventually(answers(gateway, metered, 429))

    split.analytics.kill()
    throughout(LONGER_THAN_A_CHECK_S, answers(api, metered, 429))
