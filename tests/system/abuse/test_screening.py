"""Lists and feeds: what they block, and what becomes of links that were there before."""
import pytest

from harness import Sandbox, Serve, Split, assert_leads, assert_problem, eventually, unique
from harness.abuse import (await_decision, await_status, decisions_of, lift, review, status_of,
                           write_list)
from harness.accounts import audit_of, json_of, make_tenant, unique_domain, visit_at
from harness.links import bulk, edit, new_url, patch, reread, rule

EVIL = "https://evil.example/login"
SURE = ["evil.example", "bücher.example", "192.0.2.1", "trusted.example",
        "https://files.example/a.exe"]


class Screened:
    """A serve with lists. `publish` adds to a feed, and waits until all links were checked."""

    def __init__(self, sandbox):
        folder = sandbox.directory
        self.sure = write_list(folder / "sure.txt", *SURE)
        self.unsure = write_list(folder / "unsure.txt", "0.0.0.0 odd.example")
        self.api = Serve(sandbox, feed=[self.sure, f"{self.unsure}=50"],
                         deny_list=write_list(folder / "deny.txt", "bad.trusted.example"),
                         allow_list=write_list(folder / "allow.txt", "trusted.example")).start().api
        eventually(lambda: self.count("abuse_rescans_total"), "the first rescan", interval=0.1)

    def count(self, name, **labels):
        return self.api.metrics().total(name, **labels)

    def publish(self, feed, *entries):
        before = self.count("abuse_rescans_total")
        write_list(feed, *feed.read_text().splitlines(), *entries)
        eventually(lambda: self.count("abuse_rescans_total") > before, "a rescan", interval=0.1)


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("screened")) as sandbox:
        yield Screened(sandbox)


def assert_blocked(reply, field="long_url"):
    return assert_problem(reply, 400, "destination_blocked", field)


def test_no_spelling_of_a_listed_host_gets_past(screened):
    for host in ["EVIL.example", "evil.example.", "a.b.evil.example:8443", "%65vil.example",
                 "evil。example", "xn--bcher-kva.example", "BÜCHER.example", "3221225985",
                 "0xc0.0.2.1", "0300.0.513", "[::ffff:c000:201]", "bad.trusted.example"]:
        assert_blocked(screened.api.shorten(f"http://{host}/"))
    assert_blocked(screened.api.shorten("http://files.example/x/../%61.exe?b"))
    for url in "https://notevil.example/", "https://files.example/b", "https://trusted.example/":
        assert not decisions_of(screened.api, screened.api.create(url))


def test_every_way_to_a_listed_url_is_blocked_counted_and_audited(screened):
    tenant = make_tenant(screened.api)
    api, before = tenant.api, screened.count("abuse_blocks_total")
    link, domain = api.create(), tenant.add_domain()
    for field, value in [("long_url", EVIL), ("expired_url", EVIL),
                         ("rules", [rule("os", "ios", new_url()), rule("os", "linux", EVIL)])]:
        refusal = api.shorten(**{"long_url": new_url(), field: value})
        assert "sure.txt" in assert_blocked(refusal, field)["detail"]
        assert_blocked(patch(api, link, {field: value}), field)
    for field in "root_url", "not_found_url":
        assert_blocked(api.post("/api/v1/domains", json={"domain": unique_domain(), field: EVIL}),
                       field)
        assert_blocked(api.request("PATCH", f"/api/v1/domains/{domain}", json={field: EVIL}), field)
    alias = unique()
    results = json_of(bulk(api, [{"long_url": EVIL, "custom_alias": alias}, {"long_url": EVIL},
                                 {"long_url": new_url(), "custom_alias": alias}]))["results"]
    assert [each.get("code") for each in results] == ["destination_blocked"] * 2 + [None]

    assert reread(api, link).json == link and screened.count("abuse_blocks_total") == before + 12
    blocks = audit_of(api, action="abuse.block")
    assert [(each["actor"], each["after"]) for each in blocks] == [
        (tenant.key["key_id"],
         {"feed": "sure.txt", "url": EVIL, "score": 100, "verdict": "blocked"})] * 12


def test_a_middling_score_lets_the_link_be_made_and_waits_for_review(screened):
    api = screened.api
    made, edited = api.create("https://odd.example/"), api.create()
    edit(api, edited, expired_url="https://odd.example/b")
    for link, url in (made, made["long_url"]), (edited, "https://odd.example/b"):
        assert assert_leads(api, link) and await_decision(api, link).items() >= {
            "feed": "unsure.txt", "score": 50, "verdict": "pending", "url": url}.items()
    assert review(api, await_decision(api, made), "revoked").status == 200
    assert reread(api, made).json["revocation"]["source"] == "unsure.txt"


def test_an_update_revokes_old_links_but_overturns_no_reviewer(screened):
    api, host = screened.api, unique_domain()
    url = f"https://{host}/"
    cleared, lifted, guilty = api.create(url), api.create(url), api.create(expired_url=url)
    domain = make_tenant(api).add_domain(root_url=url)
    before = screened.count("abuse_decisions_total", verdict="revoked")
    screened.publish(screened.sure, host)
    for link in cleared, lifted, guilty:
        assert status_of(api, link) == 410 and await_decision(api, link).items() >= {
            "feed": "sure.txt", "score": 100, "verdict": "revoked", "reviewer": None}.items()
    assert screened.count("abuse_decisions_total", verdict="revoked") == before + 3
    assert visit_at(api, domain).status == 404
    assert_blocked(api.shorten(url))

    assert review(api, await_decision(api, cleared), "cleared").status == 200
    lift(api, lifted["short_code"])
    screened.publish(screened.sure, unique_domain())
    for link in cleared, lifted:
        assert assert_leads(api, link) and await_decision(api, link)["reviewer"] == "admin"
    assert status_of(api, guilty) == 410 and edit(api, cleared, forward_query=True)

    screened.publish(screened.unsure, host)
    assert await_decision(api, cleared, verdict="pending")["feed"] == "unsure.txt"


def test_a_damaged_or_empty_feed_keeps_the_last_good_one(screened):
    good = screened.sure.read_text().splitlines()
    for lines in [], ["<html>", "<h1>Bad gateway</h1>"]:
        before = screened.count("list_reloads_total", outcome="refused")
        write_list(screened.sure, *lines)
        eventually(lambda: screened.count("list_reloads_total", outcome="refused") > before)
        assert assert_blocked(screened.api.shorten(EVIL)) and screened.count("lists_stale") == 1
    write_list(screened.sure, *good)
    eventually(lambda: not screened.count("lists_stale"))


def test_a_rescan_waits_for_a_shard_and_outlasts_its_gateway(sandbox):
    feed = write_list(sandbox.directory / "feed.txt", "other.example")
    deployment = Split(sandbox, shards=1, feed=feed).start()
    api = deployment.api
    link = api.create(EVIL)
    deployment.shards[0].stop()
    write_list(feed, "evil.example")
    eventually(lambda: api.shorten(EVIL).json["code"] == "destination_blocked")
    deployment.gateway.restart()
    deployment.start()
    await_status(api, link, 410)


def test_a_feed_cannot_share_its_verdicts_with_reports(sandbox):
    feed = write_list(sandbox.directory / "report", "evil.example")
    assert "Rename the file" in Serve(sandbox, shards=1, feed=feed).home.refusal(status=2)
