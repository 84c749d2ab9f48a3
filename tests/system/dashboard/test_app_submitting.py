"""A second click, a lost reply and a second person."""
import pytest
from selenium.webdriver.common.keys import Keys

from harness import eventually, unique
from harness.accounts import json_of, list_all, make_tenant, unique_domain

pytestmark = pytest.mark.xdist_group("dashboard")

# A toast goes after a few seconds, which a busy machine may miss.
KEEP_TOASTS = """const box = document.getElementById('toasts');
    const shown = window.toastsShown = [];
    new MutationObserver(() => box.textContent && shown.push(box.textContent))
        .observe(box, {childList: true});"""


def edit(api, code, **fields):
    return json_of(api.request("PATCH", api.link_path(code), json=fields))


def test_a_double_click_makes_one_link(app, tenant):
    app.go("/new")
    app.enter("Destination", "example.com/once")
    # The second press comes as the first one's reply is shown, before the next page is.
    app.run("""const form = document.querySelector('.editor form');
               new MutationObserver(() => form.isConnected && form.requestSubmit())
                   .observe(form, {attributeFilter: ['aria-busy']});""")
    app.double_click("Make the link")
    app.sees("example.com/once", ".link-head")
    assert len(list_all(tenant.api, "links")) == 1


@pytest.mark.both_browsers
def test_a_double_click_does_not_press_what_comes_under_the_pointer(app, tenant):
    app.go("/new")
    for _ in range(3):
        app.click("Add a rule")
    app.double_click("Remove rule 1")
    assert app.text(".rule strong").split("\n") == ["Rule 1", "Rule 2"]
    app.click("Cancel")


def test_a_retry_after_a_lost_reply_and_a_reload_makes_no_second_link(app, tenant):
    app.go("/new")
    app.enter("Destination", "example.com/lost")
    with app.holding_reply(is_lost=True):
        app.click("Make the link")
    app.sees("cannot be reached", ".error")
    app.reload()
    app.click("Make the link")
    app.sees("example.com/lost", ".link-head")
    assert len(list_all(tenant.api, "links")) == 1

    app.go("/new")
    app.enter("Destination", "example.com/lost")
    app.click("Make the link")
    app.sees("example.com/lost", ".link-head")
    assert len(list_all(tenant.api, "links")) == 2


def test_a_retry_after_a_lost_reply_makes_no_second_key(app, tenant):
    app.go("/keys")
    app.click("New key")
    app.enter("Name", "once")
    with app.holding_reply(is_lost=True):
        app.click("Issue the key")
    app.sees("cannot be reached", ".error")
    app.click("Issue the key")
    assert json_of(tenant.api.with_key(app.find(".secret").text).get("/api/v1/me"))["key_name"] \
        == "once"
    assert [key["name"] for key in list_all(tenant.api, "keys")].count("once") == 1


def test_a_key_s_retry_after_a_new_sign_in_names_the_key_to_revoke(app, tenant):
    app.refusals = {422}
    app.go("/keys")
    app.click("New key")
    app.enter("Name", "lost")
    with app.holding_reply(is_lost=True):
        app.click("Issue the key")
    app.sees("cannot be reached", ".error")
    app.sign_in(tenant.api)
    app.go("/keys")
    app.click("New key")
    app.click("Issue the key")
    [key] = [key for key in list_all(tenant.api, "keys") if key["name"] == "lost"]
    app.sees(f"Your earlier try issued the key {key['key_id']}", ".error")
    app.click("Cancel")


def test_a_url_is_shortened_anew_once_its_unanswered_link_is_deleted(app, tenant):
    app.refusals = {410}
    with app.holding_reply(is_lost=True):
        app.enter("Long URL", "example.com/gone")
        app.press(Keys.ENTER)
    app.sees("cannot be reached", ".error")
    [first] = list_all(tenant.api, "links")
    assert tenant.api.request("DELETE", tenant.api.link_path(first["short_code"])).status == 204
    app.click("Shorten")
    app.sees("example.com/gone", ".made")
    [second] = list_all(tenant.api, "links")
    assert second["short_code"] in app.text(".made")


def test_what_is_typed_during_a_slow_save_stays_a_draft(app, tenant):
    app.go("/new")
    app.enter("Destination", "example.com/slow")
    with app.holding_reply():
        app.click("Make the link")
        app.enter("Title", "Typed late")
    app.sees("example.com/slow", ".link-head")
    app.click("Edit")
    app.sees("Your unsaved changes are back")
    app.click("Save changes")
    app.sees("Typed late", ".link-head")


def test_a_retried_edit_does_not_conflict_with_its_own_first_try(app, tenant):
    code = tenant.api.create()["short_code"]
    app.go(f"/links/{code}/edit")
    app.enter("Destination", "example.com/again")
    app.run("arguments[0].value = '2091-01-01T09:00'", app.field("Expires"))
    app.click("Add a rule")
    rule = app.find(".rule")
    app.enter("Value", "Mobile", rule)
    app.enter("Destination", "example.com/mobile", rule)
    with app.holding_reply(is_lost=True):
        app.click("Save changes")
    app.sees("cannot be reached", ".error")
    app.click("Save changes")
    app.sees("https://example.com/again", ".link-head")


def test_a_url_typed_during_a_slow_shorten_stays(app, tenant):
    with app.holding_reply():
        app.enter("Long URL", "example.com/first")
        app.press(Keys.ENTER)
        app.enter("Long URL", "example.com/second")
    app.sees("example.com/first", ".made")
    assert app.focused == "Long URL"
    app.press(Keys.ENTER)
    app.sees("example.com/second", ".made")


@pytest.mark.parametrize("choice, kept", [("Keep theirs", "theirs"), ("Use mine", "mine")])
@pytest.mark.both_browsers
def test_two_people_s_edits_are_merged_and_a_conflict_shows_both(app, tenant, choice, kept):
    code = tenant.api.create(tags=["Berlin, DE", "old", "stale"])["short_code"]
    app.go(f"/links/{code}/edit")
    theirs = edit(tenant.api, code, long_url="https://example.com/theirs",
                  tags=["Berlin, DE", "old", "theirs"])
    app.enter("Destination", "https://example.com/mine")
    app.enter("Title", "Mine")
    app.click("Remove the tag old")
    app.press("mine", Keys.ENTER)
    app.click("Save changes")
    app.sees("Theirs\nhttps://example.com/theirs\nYours\nhttps://example.com/mine", "dialog")
    assert app.barriers() == []
    app.click("Go back")
    app.settle()
    assert tenant.api.link(code).json == theirs
    app.click("Save changes")
    app.click(choice)
    app.sees(f"example.com/{kept}", ".link-head")
    link = json_of(tenant.api.link(code))
    assert (link["title"], link["tags"]) == ("Mine", ["Berlin, DE", "mine", "theirs"])


def test_a_change_between_the_check_and_the_write_is_not_overwritten(app, tenant):
    app.refusals = {412}
    code = tenant.api.create()["short_code"]
    app.go(f"/links/{code}/edit")
    app.enter("Title", "Mine")
    app.run("""const real = window.fetch;
               window.fetch = async (url, init) => {
                   if (init?.method !== 'PATCH') return real(url, init);
                   window.fetch = real;
                   await real(url, {...init, body: '{"title": "Theirs"}'});
                   return real(url, init);
               };""")
    app.click("Save changes")
    app.sees("Theirs\nTheirs\nYours\nMine", "dialog")
    app.run(KEEP_TOASTS)
    app.click("Keep theirs")
    app.sees("Theirs", ".link-head")
    assert app.run("return toastsShown") == ["Their version stays"]


def test_two_people_who_remove_a_password_do_not_conflict(app, tenant):
    code = tenant.api.create(password="sesame")["short_code"]
    app.go(f"/links/{code}/edit")
    edit(tenant.api, code, password=None)
    app.click("Remove the password")
    app.click("Save changes")
    app.sees(code, ".link-head")


def test_a_password_that_a_colleague_has_replaced_is_not_overwritten_unasked(app, tenant):
    code = tenant.api.create(password="first")["short_code"]
    app.go(f"/links/{code}/edit")
    edit(tenant.api, code, password="theirs")
    version = tenant.api.link(code).headers["ETag"]
    app.enter("Password", "mine")
    app.click("Save changes")
    app.click("Keep theirs")
    app.sees("Their version stays")
    assert tenant.api.link(code).headers["ETag"] == version


def test_a_stale_page_changes_a_tenant_s_plan_and_not_its_suspension(app):
    name = unique("tenant")
    path = f"/api/v1/tenants/{make_tenant(app.operator, name=name).id}"
    app.sign_in(app.operator)
    app.go("/tenants")
    app.sees(name, "tbody tr:first-child")
    json_of(app.operator.request("PATCH", path, json={"suspended": True, "link_quota": 3}))
    app.click("Edit")
    app.enter("Plan", "gold")
    app.click("Save")
    app.sees("gold", "tbody tr:first-child")
    now = json_of(app.operator.get(path))
    assert (now["plan"], now["suspended"], now["link_quota"]) == ("gold", True, 3)


def test_a_stale_page_asks_again_before_it_deletes(app, tenant):
    domain = unique_domain()
    path = f"/api/v1/domains/{domain}?tenant_id={tenant.id}"
    json_of(tenant.api.post("/api/v1/domains", json={"domain": domain}), 201)
    app.go("/domains")
    json_of(app.operator.request("PATCH", path, json={"verified": True}))
    eventually(lambda: json_of(tenant.api.get(path))["verified"])
    app.click(f"More for {domain}")
    app.click("Remove")
    app.click("Remove the domain")
    app.sees("You saw\nno\nIt is now\nyes", "dialog")
    assert tenant.api.get(path).status == 200
    app.click("Delete it anyway")
    app.sees("No domains of your own yet")


def test_a_reused_link_says_so_and_can_take_the_new_title(app, tenant):
    link = tenant.api.create(dedupe=True, title="First", tags=["a"])
    app.go("/new")
    for label, text in {"Destination": link["long_url"], "Title": "Second", "Tags": "b"}.items():
        app.enter(label, text)
    app.click("Reuse an equal link")
    app.click("Make the link")
    app.sees("It has kept its own title and tags", "dialog")
    app.click("Use my title and tags")
    app.sees("Second", ".link-head")
    assert json_of(tenant.api.link(link["short_code"]))["tags"] == ["a", "b"]
