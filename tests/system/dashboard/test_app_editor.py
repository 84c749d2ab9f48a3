"""The editor of links."""
import pytest
from selenium.webdriver.common.keys import Keys

from harness.accounts import json_of

pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.mark.both_browsers
def test_the_editor_sets_every_option_and_names_the_field_at_fault(app, tenant):
    app.refusals = {400, 409}
    domain = tenant.add_domain()
    tenant.api.create(custom_alias="taken", domain=domain)
    app.travel_to("Asia/Tokyo")
    app.enter("Long URL", "https://example.com/a?x=%7e#top")
    app.enter("Domain of the new link", domain)
    app.click("New link with options")
    app.click("Campaign tracking (UTM)")
    for label, text in {"Source": "news letter", "Alias": "taken",
                        "Title": "Spring", "Tags": "Berlin, DE",
                        "Click limit": "500", "Destination once expired": "example.com/over",
                        "Password": "secret", "Redirect": "307 Temporary, keeps a POST"}.items():
        app.enter(label, text)
    for label, year in {"Starts": 2090, "Expires": 2091}.items():
        app.run("arguments[0].value = arguments[1]", app.field(label), f"{year}-01-01T09:00")
    app.click("Pass on the visitor's query")
    app.click("Add a rule")
    rule = app.find(".rule")
    app.enter("Condition", "System is", rule)
    app.enter("Value", "iOS", rule)
    app.enter("Destination", "javascript:alert(1)", rule)
    app.click("Make the link")
    app.sees('The scheme "javascript:" is never allowed', ".rule .error")
    app.enter("Destination", "https://example.com/ios", rule)

    app.sees("It is not active until Jan 1, 2090", "[role=status] .notice")
    app.run("arguments[0].value = '2090-06-01T09:00'", app.field("Time, if not now"))
    app.enter("Language", "de")
    app.sees("The main destination", ".landing")
    app.enter("System", "iOS")
    app.sees("Rule 1\nhttps://example.com/ios", ".landing")
    app.click("Make the link")
    assert "taken" in app.error_beside("Alias") and app.focused == "Alias"
    app.enter("Alias", "free")
    app.press(Keys.ENTER)
    app.sees("System is iOS", ".facts")
    link = json_of(tenant.api.link("free", domain=domain))
    assert link == link | {
        "long_url": "https://example.com/a?x=%7e&utm_source=news%20letter#top", "title": "Spring",
        "tags": ["Berlin, DE"], "not_before": "2090-01-01T00:00:00Z",
        "expiry": "2091-01-01T00:00:00Z", "max_clicks": 500, "has_password": True,
        "expired_url": "https://example.com/over", "redirect_status": 307, "forward_query": True}


def test_an_edit_changes_nothing_else_and_the_history_leads_back(app, tenant):
    rules = [{"match_kind": "time", "match_value": "2090-01-01T00:00:30Z/", "priority": 7,
              "destination_url": "https://example.com/later"}]
    link = tenant.api.create(password="secret", expiry="2091-01-01", tags=["a,b"], rules=rules)
    code = link["short_code"]
    app.go(f"/links/{code}/edit")
    link = json_of(tenant.api.request("PATCH", tenant.api.link_path(code), json={"title": "New"}))
    app.enter("Destination", "https://example.com/second")
    app.click("Save changes")
    app.sees(f"{link['long_url']} → https://example.com/second", ".timeline")
    assert tenant.api.link(code).json == link | {"long_url": "https://example.com/second"}
    app.click("Restore the earlier destination")
    app.click("Change the destination")
    app.sees(link["long_url"], ".link-head")
    assert tenant.api.link(code).json == link


def test_unsaved_edits_are_dropped_only_on_request(app, tenant):
    link = tenant.api.create()
    editor = f"/links/{link['short_code']}/edit"
    app.go(editor)
    app.enter("Title", "Unsaved")
    for leave in app.driver.back, lambda: app.click("Keys"), lambda: app.click("Sign out"):
        leave()
        app.click("Keep editing")
        assert app.field("Title").get_property("value") == "Unsaved"
        assert app.driver.current_url.endswith(editor)
    app.click("Keys")
    app.click("Discard")
    app.sees("Keys", "h1")

    app.go(editor)
    app.enter("Title", "Cancelled")
    app.click("Cancel")
    app.sees(link["long_url"], ".link-head")
    assert tenant.api.link(link["short_code"]).json == link
