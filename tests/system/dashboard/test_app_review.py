"""A second click and a second person in the abuse review, and warnings before a lock-out."""
import pytest
from selenium.webdriver import ActionChains

from harness import Split, eventually
from harness.abuse import await_decision, decisions_of, report, review, status_of
from harness.accounts import json_of, make_key, make_tenant
from harness.dashboard import App

pytestmark = pytest.mark.xdist_group("dashboard")

PLACES = """return [...document.querySelectorAll('.finding, .finding .page-head button')].map(
    (each) => [each.offsetLeft, each.offsetTop, each.offsetWidth, each.offsetHeight]);"""
OVER_FIRST_BUTTON = """const {x, y} = document.querySelector('td button').getBoundingClientRect();
    return {type: 'mouseMoved', x: x + 10, y: y + 10};"""


@pytest.fixture
def reported(app):
    """Two links that wait for review, in the order of the page."""
    links = [app.operator.create() for _ in range(2)]
    for link in reversed(links):
        report(app.operator, link)
    app.sign_in(app.operator)
    app.go("/review")
    yield links
    for decision in decisions_of(app.operator, verdict="pending"):
        review(app.operator, decision, "cleared")


def verdicts(app, links):
    return [await_decision(app.operator, link)["verdict"] for link in links]


@pytest.mark.parametrize("verb, verdict, width", [("Revoke", "revoked", 1440),
                                                  ("Clear", "cleared", 390)])
def test_a_second_click_decides_no_other_report_and_undo_takes_the_verdict_back(
        app, reported, verb, verdict, width):
    app.emulate(width=width)
    places = app.run(PLACES)
    ActionChains(app.driver).click(app.find("button", verb)).perform()
    app.sees(verdict.title(), ".verdict")
    ActionChains(app.driver).click().perform()
    assert app.run(PLACES) == places
    assert verdicts(app, reported) == [verdict, "pending"]
    assert app.barriers() == []

    app.click("Undo")
    eventually(lambda: verdict.title() not in app.text(".verdict"), "the card to wait again")
    assert app.run(PLACES) == places
    assert verdicts(app, reported) == ["pending", "pending"]
    assert status_of(app.operator, reported[0]) == 302


def test_a_verdict_that_is_repeated_after_a_lost_reply_can_be_undone(app, reported):
    app.refusals = {412}
    for verb, outcome in ("Revoke", "Undo"), ("Undo", "Waiting"):
        with app.holding_reply(is_lost=True):
            app.click(verb)
        app.find("button", verb).send_keys(" ")
        app.sees(outcome, ".finding:first-child .verdict")
        assert app.text(".toast") == ""
    assert status_of(app.operator, reported[0]) == 302


def test_a_stale_page_asks_again_before_it_lifts_a_newer_revocation(app):
    link = app.operator.create()

    def revoke(reason):
        json_of(app.operator.post("/api/v1/revocations",
                                  json={"code": link["short_code"], "reason": reason}), 201)

    revoke("spam")
    app.sign_in(app.operator)
    app.go("/revocations")
    revoke("legal")
    app.click("Lift")
    app.click("Lift it")
    app.sees("You saw\nspam\nIt is now\nlegal", "dialog")
    eventually(lambda: status_of(app.operator, link) == 451, "the link to stay revoked")
    app.click("Lift it anyway")
    eventually(lambda: status_of(app.operator, link) == 302, "the link to work again")


def test_a_stale_page_shows_the_other_reviewers_verdict(app, reported):
    app.refusals = {412}
    review(app.operator, await_decision(app.operator, reported[0]), "revoked")
    app.click("Clear")
    app.sees("Someone has changed the verdict")
    app.sees("Revoked", ".verdict")
    assert status_of(app.operator, reported[0]) == 410
    app.find("button", "Clear").send_keys(" ")
    app.sees("Cleared", ".verdict")


def test_revoking_the_last_key_that_manages_keys_is_warned_of(app):
    tenant = make_tenant(app.operator)
    app.sign_in(tenant.api)
    app.go("/keys")
    app.click("Revoke")
    app.sees("will be signed out", "dialog")
    app.sees("No other key will be able to manage keys", "dialog")
    app.click("Cancel")
    make_key(app.operator, tenant_id=tenant.id)  # which the page does not list
    app.click("Revoke")
    app.sees("will be signed out", "dialog")
    assert "manage keys" not in app.text("dialog")
    app.click("Cancel")


def test_the_cluster_page_stands_still_under_the_pointer_and_warns_of_the_last_healthy_shard(
        sandbox):
    deployment = Split(sandbox).start()
    with App(deployment) as app:
        app.sign_in(app.operator)
        app.go("/cluster")

        def point_at_drain():
            """By its place, since the page may draw the button again until it is pointed at."""
            app.driver.execute_cdp_cmd("Input.dispatchMouseEvent", app.run(OVER_FIRST_BUTTON))
            return "Paused under the pointer" in app.text("main")

        eventually(point_at_drain, "the page to pause")
        drain = app.find("button", "Drain")
        first = app.operator.get("/api/v1/cluster").json["shards"][0]
        [other] = [each for each in deployment.shards if each.endpoint != first["endpoint"]]
        other.kill()
        app.run("performance.clearResourceTimings()")
        eventually(lambda: app.run("return performance.getEntriesByType('resource').length"),
                   "the page to ask again")
        drain.click()  # which fails if it was drawn again
        app.sees("No other shard is healthy", "dialog")
        app.click("Cancel")
        app.sees("1 of 2")
