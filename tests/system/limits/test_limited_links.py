"""max_clicks and confirm: who spends a click, who learns the destination, and editing a limit."""
import html
import re

import pytest

from harness import assert_redirect, eventually, unique
from harness.accounts import audit_of, json_of, make_tenant
from harness.click_stream import add_clicks, made_up
from harness.limited import BROWSER, clicks_left, press
from harness.links import (codes_of, create_all, edit, follow, new_url, reread, rule, stats_with,
                           unlock)
from harness.transfer import counts, exported_links, import_file, reasons

CURL = {"User-Agent": "curl/8.5.0", "Accept": "*/*"}


def visits(api, link, count):
    return [follow(api, link, BROWSER).status for _ in range(count)]


def preview(api, link, query=""):
    return api.request("GET", f"/{link['short_code']}+{query}", headers=BROWSER, keyed=False)


def assert_hides(reply, secret):
    assert (reply.status, reply.headers["Cache-Control"]) == (200, "no-store"), reply
    assert secret not in reply.text + str(reply.headers)


@pytest.mark.parametrize("status", [302, 301, 308])
def test_nothing_learns_the_destination_without_spending_a_click(api, status):
    secret = unique()
    link = api.create(f"https://{secret}.example/", max_clicks=2, redirect_status=status,
                      rules=[rule("query", "other", f"https://{secret}.example/other")])
    assert_hides(follow(api, link, BROWSER, method="HEAD"), secret)
    for reply in (follow(api, link, CURL), follow(api, link), preview(api, link),
                  follow(api, link, BROWSER | {"Sec-Purpose": "prefetch"})):
        assert_hides(reply, secret)
        assert "<button>Open the link</button>" in reply.text
    assert_hides(api.request("POST", f"/{link['short_code']}+", body="reason=spam", keyed=False),
                 secret)
    assert clicks_left(api, link) == 2

    visit, button = follow(api, link, BROWSER), follow(api, link, CURL, method="POST")
    for reply, expected in (visit, status), (button, 303):
        assert (reply.status, reply.location) == (expected, link["long_url"])
        assert reply.headers["Cache-Control"] == "no-store"
    for reply in press(api, link), follow(api, link, CURL), preview(api, link):
        assert reply.status == 410 and secret not in reply.text
    spent = json_of(reread(api, link))
    assert (spent["state"], spent["clicks_left"]) == ("expired", 0)


def test_confirm_gives_everyone_the_button_which_keeps_the_query(api):
    link = api.create("https://example.com/a", max_clicks=2, confirm=True, forward_query=True)
    page = follow(api, link, BROWSER, "b=1")
    assert_hides(page, "example.com")
    assert '<form method="post"><button>' in page.text and clicks_left(api, link) == 2
    assert press(api, link, "b=1").location == "https://example.com/a?b=1"

    page = preview(api, link, '?b="2"&c=3').text
    action = html.unescape(re.search(r'<form method="post" action="([^"]*)"', page)[1])
    assert action == f'/{link["short_code"]}?b="2"&c=3'
    assert api.request("POST", action, headers=BROWSER, keyed=False).status == 303
    assert press(api, link).status == 410
    stats_with(api, link, 2)

    unlimited = api.create(confirm=True, redirect_status=301)
    assert_hides(follow(api, unlimited, BROWSER), unlimited["long_url"])
    assert press(api, unlimited).status == 303 and unlimited["clicks_left"] is None
    assert press(api, edit(api, unlimited, confirm=False)).status == 405


def test_only_the_right_password_or_a_forwarded_post_spends_a_click(api):
    locked = api.create(max_clicks=1, confirm=True, password="sesame", expired_url=new_url())
    assert_hides(follow(api, locked, BROWSER), locked["long_url"])
    assert unlock(api, locked, "wrong").status == press(api, locked).status == 403
    assert clicks_left(api, locked) == 1
    assert unlock(api, locked, "sesame").location == locked["long_url"]
    assert_redirect(unlock(api, locked, "sesame"), locked["expired_url"])

    hook = api.create(max_clicks=1, redirect_status=307)
    assert [follow(api, hook, CURL, method="POST", body="a=1").status for _ in "12"] == [307, 410]


def test_the_limit_can_be_raised_lowered_removed_and_set_again(api):
    link = api.create(max_clicks=3)
    assert link["clicks_left"] == 3 and visits(api, link, 2) == [302, 302]
    assert len(audit_of(api, code=link["short_code"])) == 1, "a click wrote to the link"
    assert visits(api, link, 2) == [302, 410]
    assert edit(api, link, **json_of(reread(api, link)) | {"title": "Spent"})["state"] == "expired"

    for limit, state, left in (9, "active", 6), (2, "expired", 0), (3, "expired", 0), \
            (4, "active", 1):
        edited = edit(api, link, max_clicks=limit)
        assert (edited["state"], edited["clicks_left"]) == (state, left)
    assert visits(api, link, 2) == [302, 410]

    assert edit(api, link, max_clicks=None)["clicks_left"] is None
    assert visits(api, link, 2) == [302, 302]
    stats_with(api, link, 6)
    assert edit(api, link, max_clicks=7)["clicks_left"] == 1
    assert visits(api, link, 2) == [302, 410]


def test_a_lease_is_not_used_once_the_limit_is_lowered(api):
    link = api.create(max_clicks=100_000)
    with api.kept_alive() as client:
        assert visits(client, link, 40) == [302] * 40
        edit(client, link, max_clicks=42)
        assert visits(client, link, 3) == [302, 302, 410]


def test_a_limit_that_is_already_reached_holds_at_once(api):
    tenant = make_tenant(api)
    link = tenant.api.create(domain=tenant.add_domain(), expired_url=new_url())
    add_clicks(api, made_up(tenant.id, link["short_code"], "2020-05-01", 5, domain=link["domain"]))
    for limit in 2, 5:
        eventually(lambda: edit(tenant.api, link, max_clicks=limit)["state"] == "expired")
        assert_redirect(follow(api, link, {"Host": link["domain"]}), link["expired_url"])
    assert edit(tenant.api, link, max_clicks=6)["clicks_left"] == 1


def test_lists_exports_and_imports_carry_what_is_left(api):
    owner = make_tenant(api).api
    made = create_all(owner, [{"max_clicks": 4}, {}])
    assert [link["clicks_left"] for link in made] == [4, None]
    rows = {unique(): cells for cells in ("10,7,", "10,12,", "10,7,9", ",7,", "10,0,11")}
    report = import_file(owner, "code,long_url,max_clicks,clicks,clicks_left\n" + "".join(
        f"{code},{new_url()},{cells}\n" for code, cells in rows.items()))
    assert counts(report) == (4, 0, 1) and "more than max_clicks" in str(reasons(report))
    assert press(owner, made[0]).status == 303

    expected = dict(zip(codes_of(made) + list(rows), [3, None, 3, 0, 9, None]))
    listed = json_of(owner.get("/api/v1/links"))["links"]
    for links in listed, exported_links(owner).values():
        assert {link["short_code"]: link["clicks_left"] for link in links} == expected
    assert visits(owner, {"short_code": next(iter(rows))}, 4) == [302, 302, 302, 410]
