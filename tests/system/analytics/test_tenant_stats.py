"""Stats over several days and links, from replayed clicks whose times the test chooses."""
import pytest

from harness import Split, assert_problem, eventually, unique
from harness.accounts import json_of, list_all, make_tenant
from harness.click_stream import add_clicks, made_up
from harness.links import codes_of, create_all

MAY = {"from": "2020-05-01", "to": "2020-05-03"}


@pytest.fixture
def tenant(api):
    return make_tenant(api)


def stats_of(api, **query):
    return json_of(api.get("/api/v1/stats", query=query))


def top_links(api, **query):
    ranking = json_of(api.get("/api/v1/stats/links", query=query))
    assert not ranking["is_partial"]
    return [(link["short_code"], link["human_clicks"], link["bot_clicks"])
            for link in ranking["links"]]


def visitor(number):
    return {"register": number, "rank": 1}


def counts(period):
    return (period["human_clicks"], period["bot_clicks"], period["unique_estimate"],
            period["top_country"])


def test_a_tenants_stats_add_up_its_links_and_no_others(api, tenant):
    first, second = codes_of(create_all(tenant.api, [{}, {}]))
    add_clicks(api, [
        *made_up(tenant.id, first, "2020-05-01T00:00:00Z", 3, country="DE", hll=visitor(1),
                 device_class="mobile", referrer_host="news.example"),
        *made_up(tenant.id, second, "2020-05-01T23:59:59Z", 2, country="FR", hll=visitor(2),
                 device_class="tablet", millisecond=999),
        *made_up(tenant.id, second, "2020-05-01T23:00:00Z", 4, country="US", traffic_class="bot",
                 referrer_host="crawl.example", device_class="desktop", hll=visitor(3)),
        *made_up(tenant.id, first, "2020-05-03T09:10:00Z", 1, hll=visitor(1)),
        *made_up(unique(), first, "2020-05-02T09:00:00Z", 9)])

    stats = stats_of(tenant.api, **MAY)
    assert (stats["human_clicks"], stats["bot_clicks"], stats["unique_estimate"]) == (6, 4, 3)
    assert list(map(counts, stats["days"])) == [(5, 4, 2, "DE"), (0, 0, 0, None), (1, 0, 1, None)]
    assert list(stats["countries"].items()) == [("DE", 3), ("FR", 2), ("(unknown)", 1)]
    assert stats["devices"] == {"mobile": 3, "tablet": 2, "(unknown)": 1}
    assert stats["referrers"] == {"news.example": 3, "(direct)": 3}
    assert stats_of(api, tenant_id=tenant.id, **MAY) == stats
    assert stats_of(tenant.api, to=MAY["to"]) == stats

    hours = stats_of(tenant.api, interval="hour", **MAY)["hours"]
    assert len(hours) == 72
    assert {hour["hour"]: counts(hour) for hour in hours if any(counts(hour))} == {
        "2020-05-01T00:00:00Z": (3, 0, 1, "DE"), "2020-05-01T23:00:00Z": (2, 4, 1, "FR"),
        "2020-05-03T09:00:00Z": (1, 0, 1, None)}

    of_link = json_of(tenant.api.stats(first, **MAY))
    assert list(map(counts, of_link["days"])) == [(3, 0, 1, "DE"), (0, 0, 0, None), (1, 0, 1, None)]
    assert stats_of(tenant.api, **MAY | {"from": "2020-05-02"})["countries"] == {"(unknown)": 1}


def test_a_tenant_without_clicks_has_empty_stats(tenant):
    stats = stats_of(tenant.api)
    assert list(map(counts, stats["days"])) == [(0, 0, 0, None)]
    assert stats["countries"] == stats["devices"] == stats["referrers"] == {}
    assert top_links(tenant.api) == []


def test_top_links_are_ranked_by_human_clicks_in_the_range(api, tenant):
    add_clicks(api, [
        *made_up(tenant.id, "faded", "2020-04-30T12:00:00Z", 20),
        *made_up(tenant.id, "faded", "2020-05-01T12:00:00Z", 1),
        *made_up(tenant.id, "steady", "2020-05-01T12:00:00Z", 2),
        *made_up(tenant.id, "steady", "2020-05-03T12:00:00Z", 3),
        *made_up(tenant.id, "crawled", "2020-05-02T12:00:00Z", 2),
        *made_up(tenant.id, "crawled", "2020-05-02T12:00:00Z", 30, traffic_class="bot"),
        *made_up(tenant.id, "later", "2020-05-04T12:00:00Z", 9),
        *made_up(unique(), "foreign", "2020-05-02T12:00:00Z", 40)])
    assert top_links(tenant.api, **MAY) == [("steady", 5, 0), ("crawled", 2, 30), ("faded", 1, 0)]
    assert top_links(tenant.api, limit=1, **MAY) == [("steady", 5, 0)]
    assert top_links(tenant.api, limit=2, to="2020-12-31") == [("faded", 21, 0), ("later", 9, 0)]
    for limit in (0, 101, "many"):
        assert_problem(tenant.api.get("/api/v1/stats/links", query={"limit": limit}), 400,
                       field="limit")


def test_one_code_on_two_domains_is_counted_apart(api, tenant):
    domain, code = tenant.add_domain(), unique()
    links = [tenant.api.create(custom_alias=code, domain=domain),
             tenant.api.create(custom_alias=code)]
    add_clicks(api, made_up(tenant.id, code, "2020-05-01", 3, domain=domain.upper())
               + made_up(tenant.id, code, "2020-05-01", 1))
    assert json_of(tenant.api.stats(code, domain=domain, **MAY))["human_clicks"] == 3
    assert json_of(tenant.api.stats(code, **MAY))["human_clicks"] == 1
    expected = [(links[0]["short_url"], 3), (links[1]["short_url"], 1)]
    ranked = json_of(tenant.api.get("/api/v1/stats/links", query=MAY))["links"]
    assert [(link["short_url"], link["human_clicks"]) for link in ranked] == expected
    listed = list_all(tenant.api, "links")
    assert {link["short_url"]: link["clicks"] for link in listed} == dict(expected)


def test_the_ranking_says_which_links_still_exist(api, tenant):
    kept, deleted = codes_of(create_all(tenant.api, [{}, {}]))
    foreign = api.create()["short_code"]
    for code in kept, deleted, foreign, "replayed":
        add_clicks(api, made_up(tenant.id, code, "2020-05-01"))
    assert tenant.api.request("DELETE", tenant.api.link_path(deleted)).status == 204
    ranked = json_of(tenant.api.get("/api/v1/stats/links", query=MAY))["links"]
    assert {link["short_code"]: link["exists"] for link in ranked} == {
        kept: True, deleted: False, foreign: False, "replayed": False}


def test_a_flood_of_referrers_leaves_the_breakdown_small_and_whole(api, tenant):
    code = tenant.api.create()["short_code"]
    for day in ("2020-05-01", "2020-05-02"):
        flood = [click | {"referrer_host": f"{click['event_id']}.example"}
                 for click in made_up(tenant.id, code, day, 500)]
        add_clicks(api, flood + made_up(tenant.id, code, day, 20, referrer_host="zine.example"))
    for stats in stats_of(tenant.api, **MAY), json_of(tenant.api.stats(code, **MAY)):
        referrers = stats["referrers"]
        assert len(referrers) == 101 and referrers["zine.example"] == 40
        assert sum(referrers.values()) == stats["human_clicks"] == 1040


def test_a_listing_gets_a_whole_page_of_clicks_at_once_or_goes_without(sandbox):
    split = Split(sandbox, shards=1).start()
    api = split.api
    codes = codes_of(create_all(api, [{}] * 1000))
    expected = {code: number % 3 for number, code in enumerate(codes)}
    add_clicks(api, [click for code in codes
                     for click in made_up("default", code, "2020-05-01", expected[code])]
               + made_up("default", codes[0], "2020-05-01", traffic_class="bot"))

    def page():
        return json_of(api.get("/api/v1/links", query={"limit": 1000}))["links"]

    def reads():
        return api.metrics().total("actor_requests_total", role="analytics", kind="read")

    before = reads()
    eventually(lambda: {link["short_code"]: link.get("clicks") for link in page()} == expected)
    assert 0 < reads() - before < 50, "a few are for the metrics themselves"
    split.analytics.kill()
    assert ["clicks" in link for link in page()] == [False] * 1000
    assert json_of(api.get("/api/v1/me"))["redirects_used"] is None
    for route in ("stats", "stats/links", "clicks"):
        assert_problem(api.get(f"/api/v1/{route}"), 503)
    assert_problem(api.post("/api/v1/clicks", json=made_up("default", "a", "2020-05-01")[0]), 503)
    assert_problem(api.post("/api/v1/rollups/rebuild"), 503)
