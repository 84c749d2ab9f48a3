"""Taking a verdict back, and two reviewers at one decision."""
import pytest

from harness import Serve, assert_leads, assert_problem, eventually
from harness.abuse import (await_decision, await_status, decisions_of, report, review, revoke,
                           status_of, undo, write_list)
from harness.accounts import json_of, list_all, unique_domain
from harness.links import rule


def without_etag(*decisions):
    return [each | {"etag": None} for each in decisions]


def reported(api):
    link = api.create()
    report(api, link)
    return link, await_decision(api, link)


@pytest.mark.parametrize("verdicts", [["revoked"], ["cleared"], ["revoked", "cleared"],
                                      ["cleared", "revoked"], ["revoked", "pending"]], ids="-".join)
def test_undo_restores_the_decision_and_its_link(api, verdicts):
    link, before = reported(api)
    for verdict in verdicts[:-1]:
        before = json_of(review(api, before, verdict))
    status = status_of(api, link)
    assert json_of(review(api, before, verdicts[-1]))["verdict"] == verdicts[-1]
    assert status_of(api, link) == (410 if verdicts[-1] == "revoked" else 302)
    for _ in range(2):
        assert without_etag(json_of(undo(api, before))) == without_etag(before)
        assert status_of(api, link) == status
    listed = await_decision(api, link, verdict=before["verdict"])
    assert without_etag(listed) == without_etag(before)


def test_undo_brings_back_a_revocation_that_the_verdict_replaced(api):
    link, decision = reported(api)
    planned = revoke(api, link, "legal", effective_at="2099-01-01")
    review(api, decision, "revoked"), undo(api, decision)
    [now] = [each for each in list_all(api, "revocations") if each["code"] == link["short_code"]]
    assert (now["reason"], now["effective_at"]) == ("legal", planned["effective_at"])
    assert_leads(api, link)


def test_taking_one_verdict_back_leaves_the_links_other_findings_as_they_were(sandbox):
    hosts, feed = [unique_domain(), unique_domain()], sandbox.directory / "feed.txt"
    api = Serve(sandbox, shards=1, feed=write_list(feed, "other.example")).start().api
    link = api.create(f"https://{hosts[0]}/", rules=[rule("os", "ios", f"https://{hosts[1]}/")])
    write_list(feed, *hosts)
    await_status(api, link, 410)
    before = eventually(lambda: found if len(found := decisions_of(api, link)) == 2 else None,
                        "both findings")

    review(api, before[0], "cleared")
    assert [each["verdict"] for each in decisions_of(api, link)] == ["cleared", "cleared"]
    undo(api, before[0])
    assert without_etag(*decisions_of(api, link)) == without_etag(*before)
    assert status_of(api, link) == 410

    report(api, link)
    visitors = await_decision(api, link, feed="report")
    review(api, visitors, "revoked"), undo(api, visitors)
    assert json_of(review(api, before[0], "pending"))["verdict"] == "pending"
    assert status_of(api, link) == 410


def test_a_stale_etag_overturns_no_verdict(api):
    link, waiting = reported(api)
    report(api, link)  # a further report is no conflict
    first = review(api, waiting, "revoked", waiting["etag"])
    assert json_of(first)["etag"] == first.headers["ETag"] != waiting["etag"]
    for verdict in "cleared", "pending", "revoked":
        assert_problem(review(api, waiting, verdict, waiting["etag"]), 412, "precondition_failed")
    assert status_of(api, link) == 410
    second = json_of(review(api, waiting, "cleared", first.json["etag"]))
    assert_problem(undo(api, waiting, first.json["etag"]), 412, "precondition_failed")
    assert await_decision(api, link) == second and assert_leads(api, link)
