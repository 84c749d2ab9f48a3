"""Making, visiting, reading and deleting a link."""
import re
import time
from datetime import datetime

import pytest

from harness import assert_leads, assert_problem, assert_redirect, at_once, create_expiring
from harness import eventually, unique


def assert_page(reply, status):
    assert reply.status == status, reply
    assert reply.headers.get_content_type() == "text/html"
    assert "no-store" in reply.headers["Cache-Control"]
    assert reply.body and reply.location is None


def test_shorten_then_redirect(api):
    before = int(time.time())
    reply = api.shorten("https://example.com/a")
    assert reply.status == 201
    assert reply.headers.get_content_type() == "application/json"
    link = reply.json
    code = link["short_code"]
    assert re.fullmatch("[0-9A-Za-z]{7}", code)
    expected = {"short_url": f"https://sho.rt/{code}", "long_url": "https://example.com/a",
                "domain": None, "expiry": None, "is_alias": False, "state": "active",
                "tenant_id": "default"}
    assert {name: link[name] for name in expected} == expected
    assert link["created_by"]
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", link["created_at"])
    assert before <= datetime.fromisoformat(link["created_at"]).timestamp() <= time.time()

    visit = api.visit(code)
    assert_redirect(visit, "https://example.com/a")
    assert visit.headers["Cache-Control"] == "no-store"
    assert api.link(code).json == link


def test_head_answers_like_get(api):
    link = api.create()
    assert_redirect(api.visit(link["short_code"], "HEAD"), link["long_url"])
    assert api.visit(unique(), "HEAD").status == 404


def test_a_visitors_query_is_not_forwarded(api):
    link = api.create()
    assert_redirect(api.get(f"/{link['short_code']}?utm_source=x"), link["long_url"])


@pytest.mark.parametrize("host", ["sho.rt", "Sho.Rt:8080", "unverified.example"])
def test_any_unverified_host_means_the_default_domain(api, host):
    link = api.create(headers={"Host": host})
    assert link["short_url"].startswith("https://sho.rt/")
    assert_redirect(api.visit(link["short_code"], headers={"Host": host}), link["long_url"])


def test_an_unknown_code_answers_404(api):
    code = unique()
    assert_page(api.visit(code), 404)
    assert_problem(api.link(code), 404, "not_found")
    assert_problem(api.delete(code), 404, "not_found")


def test_a_page_does_not_echo_markup(api):
    reply = api.visit("<script>alert(1)</script>")
    assert_page(reply, 404)
    assert "<script>alert" not in reply.text


def test_deleting_a_link_ends_it_and_no_other(api):
    link, other = api.create(), api.create()
    code = link["short_code"]
    assert_leads(api, link)
    reply = api.delete(code)
    assert (reply.status, reply.body) == (204, b"")
    page = api.visit(code)
    assert_page(page, 410)
    assert link["long_url"] not in page.text
    assert_problem(api.link(code), 410, "link_deleted")
    assert_problem(api.delete(code), 410, "link_deleted")
    assert_leads(api, other)


def test_changing_the_base_url_orphans_nothing(deploy):
    deployment = deploy(base_url="https://old.example")
    link = deployment.api.create()
    deployment.stop()
    deployment.home.settings["base_url"] = "https://new.example"
    for gateway in deployment.gateways:
        if gateway is not deployment.home:
            gateway.settings["base_url"] = None  # inherited
    api = deployment.start().api
    assert_leads(api, link)
    code = link["short_code"]
    eventually(lambda: api.link(code).json["short_url"] == f"https://new.example/{code}")


class TestDedupe:
    def test_an_equal_request_gets_the_earlier_link(self, api):
        link = api.create(dedupe=True)
        again = api.shorten(link["long_url"], dedupe=True)
        assert (again.status, again.json) == (200, link)

    def test_destinations_are_compared_once_normalised(self, api):
        link = api.create(f"https://example.com/{unique()}%20x", dedupe=True)
        again = api.shorten(link["long_url"].replace("%20", " "), dedupe=True)
        assert (again.status, again.json) == (200, link)

    def test_dedupe_is_off_unless_asked_for(self, api):
        url = f"https://example.com/{unique()}"
        links = [api.create(url), api.create(url, dedupe=True), api.create(url, dedupe=False)]
        assert len({link["short_code"] for link in links}) == 3

    def test_another_expiry_or_tenant_is_another_link(self, api):
        url = f"https://example.com/{unique()}"
        links = [api.create(url, dedupe=True), api.create(url, dedupe=True, expiry="2131-01-01"),
                 api.create(url, dedupe=True, query={"tenant_id": "guest"})]
        assert len({link["short_code"] for link in links}) == 3

    def test_a_deleted_link_does_not_come_back(self, api):
        first = api.create(dedupe=True)
        assert api.delete(first["short_code"]).status == 204
        second = api.create(first["long_url"], dedupe=True)
        assert second["short_code"] != first["short_code"]
        assert api.shorten(first["long_url"], dedupe=True).json == second
        assert api.visit(first["short_code"]).status == 410

    def test_simultaneous_requests_make_one_link(self, api):
        url = f"https://example.com/{unique()}"
        replies = at_once(20, lambda _: api.shorten(url, dedupe=True))
        assert sorted(reply.status for reply in replies) == [200] * 19 + [201]
        assert len({reply.json["short_code"] for reply in replies}) == 1

    def test_dedupe_cannot_go_with_an_alias(self, api):
        alias = unique()
        assert_problem(api.shorten("https://example.com/", dedupe=True, custom_alias=alias), 400)
        assert api.visit(alias).status == 404

    def test_dedupe_holds_across_gateways_and_restarts(self, deploy):
        deployment = deploy(gateways=2)
        link = deployment.api.create(dedupe=True)
        deployment.restart()
        again = deployment.api_at(deployment.gateways[1]).shorten(link["long_url"], dedupe=True)
        assert (again.status, again.json["short_code"]) == (200, link["short_code"])


class TestRetiredCodes:
    def test_a_deleted_or_expired_alias_is_never_claimed_again(self, deploy):
        deployment = deploy()
        api = deployment.api
        create_expiring(api, 1, custom_alias="Expired")
        api.create(custom_alias="Deleted")
        assert api.delete("Deleted").status == 204
        eventually(lambda: api.visit("Expired").status == 410)

        def assert_unclaimable():
            for alias, code in ("Deleted", "alias_retired"), ("Expired", "alias_taken"):
                for spelling in alias, alias.upper():
                    reply = api.shorten("https://example.com/", custom_alias=spelling)
                    assert_problem(reply, 409, code, "custom_alias")
                    assert api.visit(spelling).status == 410

        assert_unclaimable()
        deployment.kill()
        deployment.start()
        assert_unclaimable()
        deployment.restart()
        assert_unclaimable()

    def test_the_sweeper_removes_expired_links_but_not_their_reservations(self, deploy):
        deployment = deploy(sweep_after_s=1)
        api = deployment.api
        _, expiry = create_expiring(api, 1, custom_alias="swept")
        kept = [api.create(), api.create(expiry="2131-01-01")]
        eventually(lambda: api.metrics().total("links_swept_total") == 1, "the sweeper")
        assert time.time() >= expiry + 1
        deployment.restart()
        assert api.metrics().total("links") == len(kept)
        assert api.visit("swept").status == 410
        assert_problem(api.shorten("https://example.com/", custom_alias="swept"), 409,
                       "alias_retired")
        for link in kept:
            assert_leads(api, link)
