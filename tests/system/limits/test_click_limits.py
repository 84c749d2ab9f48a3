"""A link's max_clicks and a tenant's redirect_quota, which analytics drives."""
import datetime

from harness import Split, assert_redirect, eventually, throughout
from harness.accounts import audit_of, json_of, make_tenant
from harness.click_stream import add_clicks, made_up
from harness.links import IPHONE, edit, follow, new_url, reread, stats_with

HUMAN = {"User-Agent": IPHONE}
LONGER_THAN_A_CHECK_S = 0.7


def click(api, link, times=1, headers=HUMAN):
    for _ in range(times):
        assert_redirect(follow(api, link, headers), link["long_url"])


def answers(api, link, status):
    """Asks without spending a click."""
    return lambda: follow(api, link, HUMAN, method="HEAD").status == status


def state_of(api, link):
    return json_of(reread(api, link))["state"]


def test_a_link_expires_at_max_clicks_and_revives_when_they_are_raised(api):
    link = api.create(max_clicks=3)
    click(api, link, 2)
    click(api, link, 5, {"User-Agent": "curl/8.5.0"})
    stats_with(api, link, 2)
    throughout(LONGER_THAN_A_CHECK_S, answers(api, link, 302))
    assert len(audit_of(api, code=link["short_code"])) == 1, "a redirect wrote to the link"

    click(api, link)
    eventually(lambda: state_of(api, link) == "expired", "the link to expire without a visit")
    eventually(answers(api, link, 410))
    assert follow(api, link, HUMAN).status == 410
    assert edit(api, link, title="Spent")["state"] == "expired"

    assert edit(api, link, max_clicks=4)["state"] == "active"
    click(api, link)
    eventually(answers(api, link, 410))
    stats_with(api, link, 4)
    assert edit(api, link, max_clicks=None)["state"] == "active"
    click(api, link)


def test_a_limit_that_is_already_reached_holds_at_once(api):
    tenant = make_tenant(api)
    link = tenant.api.create(domain=tenant.add_domain(), expired_url=new_url())
    add_clicks(api, made_up(tenant.id, link["short_code"], "2020-05-01", 5, domain=link["domain"]))
    for limit in 2, 5:
        eventually(lambda: edit(tenant.api, link, max_clicks=limit)["state"] == "expired")
        assert_redirect(follow(api, link, {"Host": link["domain"]}), link["expired_url"])
    assert edit(tenant.api, link, max_clicks=6)["state"] == "active"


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


def test_limits_hold_at_every_gateway_and_through_an_outage_of_analytics(sandbox):
    split = Split(sandbox, shards=1, gateways=2).start()
    api, second = map(split.api_at, split.gateways)
    capped, late = api.create(max_clicks=2), api.create(max_clicks=1)
    metered = make_tenant(api, redirect_quota=2).api.create()
    for gateway in api, second:
        click(gateway, capped)
        click(gateway, metered)
    split.gateways[1].restart()
    split.wait_ready()
    for gateway in api, second:
        eventually(answers(gateway, capped, 410))
        eventually(answers(gateway, metered, 429))
    eventually(lambda: state_of(api, capped) == "expired")

    split.analytics.kill()
    click(api, late, 3)
    throughout(LONGER_THAN_A_CHECK_S, lambda: all(check() for check in (
        answers(api, capped, 410), answers(api, metered, 429), answers(second, late, 302))))
    split.start()
    for gateway in api, second:
        eventually(answers(gateway, late, 410))
    stats_with(api, late, 3)
