"""Errors in the form's own words, and controls that stay in view."""
import re

import pytest

from harness.accounts import json_of, list_all, make_tenant

pytestmark = pytest.mark.xdist_group("dashboard")

API_WORDS = re.compile(r"[a-z]_[a-z]|--[a-z]|FROM/UNTIL|\d{16}|\dT\d\d:|/api/|dedupe|bytes")
IN_VIEW = """const {top, bottom} = arguments[0].getBoundingClientRect();
             return top >= 0 && bottom <= innerHeight;"""


def set_value(app, control, value):
    app.run("arguments[0].value = arguments[1];"
            "arguments[0].dispatchEvent(new Event('input', {bubbles: true}))", control, value)


def test_the_editor_s_errors_use_its_own_words(app):
    app.refusals = {400, 403}
    tenant = make_tenant(app.operator, link_quota=0)
    app.sign_in(tenant.api)
    app.go("/new")
    app.enter("Destination", "example.com/x")

    def refusal(expected):
        app.click("Make the link")
        app.sees(expected, ".error")
        assert not API_WORDS.search(app.text(".error") + app.text(".trial ~ *"))

    refusal("reached its quota of 0 links")
    for label, value, expected in [
            ("Click limit", "1e17", "Click limit must be a whole number of at most 15 digits"),
            ("Expires", "2020-01-01T10:00", "That time has passed"),
            ("Destination once expired", "example.com/" + "x" * 3000, "The URL is too long"),
            ("Tags", "я" * 200, "A tag is too long"),
            ("Title", "я" * 3000, "Title is too long")]:
        set_value(app, app.field(label), value)
        refusal(expected)
        assert app.focused == label
        set_value(app, app.field(label), "")

    app.click("Reuse an equal link")
    app.enter("Alias", "mine")
    refusal("A link with an alias or a password cannot be reused")
    app.click("Reuse an equal link")
    app.click("Add a rule")
    rule = app.find(".rule")
    app.enter("Condition", "Time is", rule)
    app.enter("Destination", "example.com/y", rule)
    refusal("Give a time from which, until which, or both")
    set_value(app, app.field("From"), "2091-01-01T10:00")
    set_value(app, app.field("Until"), "2090-01-01T10:00")
    refusal("The period does not end after it starts")

    app.emulate(width=1280)
    natural = app.run("const copy = arguments[0].cloneNode(); copy.style.width = 'max-content';"
                      "document.body.append(copy); const {offsetWidth} = copy; copy.remove();"
                      "return offsetWidth", app.field("From"))
    assert min(app.field(label).size["width"] for label in ("From", "Until")) >= natural
    app.click("Cancel")


def test_times_are_local_and_one_that_the_clocks_skip_is_refused(app, tenant):
    app.refusals = {400}
    key = json_of(tenant.api.post("/api/v1/keys", json={
        "name": "short", "scopes": ["keys:write", "links:read"],
        "expires_at": "2091-01-01T00:00:00Z"}), 201)
    app.sign_in(tenant.api.with_key(key["key"]))
    app.travel_to("America/New_York")
    app.go("/keys")
    app.click("New key")
    app.enter("Name", "later")
    for value, expected in [("2090-03-12T02:30", "does not exist in America/New_York"),
                            ("2092-01-01T10:00", "must not be after Dec 31, 2090, 7:00")]:
        set_value(app, app.field("Expires"), value)
        app.click("Issue the key")
        assert expected in app.error_beside("Expires")
    app.click("Cancel")
    assert len(list_all(tenant.api, "keys")) == 2


def test_a_page_whose_code_cannot_be_fetched_says_so_plainly(app, tenant):
    app.reload()
    app.driver.set_network_conditions(offline=True, latency=0, throughput=-1)
    try:
        app.go("/domains")
    finally:
        app.driver.delete_network_conditions()
    assert "The server cannot be reached" in app.text("main")
    app.click("Try again")
    app.sees("No domains of your own yet")
    assert all("ERR_INTERNET_DISCONNECTED" in line for line in app.console())


def test_on_a_phone_an_error_shows_with_its_field(app, tenant):
    app.refusals = {400}
    app.emulate(width=390, height=600)
    app.go("/new")
    app.enter("Destination", "javascript:1")
    app.run("scrollTo(0, document.body.scrollHeight)")
    app.click("Make the link")
    app.error_beside("Destination")
    field = app.field("Destination")
    assert app.run(IN_VIEW, app.find(".error")) and app.run(
        "const {x, y} = arguments[0].getBoundingClientRect();"
        "return document.elementFromPoint(x + 9, y + 2) === arguments[0]", field)
    app.click("Cancel")


def test_the_lowest_row_s_menu_opens_within_the_window(app, tenant):
    bulk = [{"long_url": f"https://example.com/{number}"} for number in range(15)]
    json_of(tenant.api.post("/api/v1/shorten/bulk", json={"links": bulk}))
    app.go("/links")
    opener = app.find(".link-row:last-child [popovertarget]")
    app.run("arguments[0].scrollIntoView({block: 'end'})", opener)
    opener.click()
    assert app.run(IN_VIEW, app.find("a, button", "Delete"))
    app.click("Edit")
