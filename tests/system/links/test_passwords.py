"""Links that ask for a password."""
import pytest

from harness import Serve, assert_leads, at_once, unique
from harness.links import IPHONE, edit, follow, new_url, reread, rule, stats_with, unlock

PASSWORD = "open sésame & 100%+"


@pytest.fixture
def link(api):
    return api.create(password=PASSWORD, redirect_status=301, title=unique("title"))


def assert_unlocks(reply, destination):
    assert (reply.status, reply.location) == (303, destination), reply
    assert reply.headers["Cache-Control"] == "no-store"


def assert_locked(reply, status, link):
    assert (reply.status, reply.location) == (status, None), reply
    assert reply.headers["Cache-Control"] == "no-store"
    for secret in ("example.com", link["title"] or "example.com", "argon"):
        assert secret not in f"{reply.headers}{reply.text}"


def test_the_password_form_answers_303(api, link):
    form = follow(api, link)
    assert_locked(form, 200, link)
    assert '<form method="post">' in form.text and 'name="password"' in form.text
    assert "frame-ancestors 'none'" in form.headers["Content-Security-Policy"]
    assert_unlocks(unlock(api, link, PASSWORD), link["long_url"])
    assert_unlocks(unlock(api, link, PASSWORD.replace("é", "e\u0301")), link["long_url"])
    assert_locked(follow(api, link), 200, link)


def test_nothing_shows_the_destination_without_the_password(api, link):
    assert_locked(follow(api, link, method="HEAD"), 200, link)
    assert_locked(follow(api, link, {"User-Agent": "bot", "Sec-Purpose": "prefetch"}), 200, link)
    assert_locked(follow(api, link, query="password=open+s%C3%A9same+%26+100%25%2B"), 200, link)
    for method in ("PUT", "DELETE"):
        assert_locked(follow(api, link, method=method), 405, link)
    for wrong in ("", PASSWORD.upper(), PASSWORD[:-1], PASSWORD + "\0", b"\xff", "x" * 2000):
        assert_locked(unlock(api, link, wrong), 403, link)
    assert_locked(follow(api, link, method="POST"), 403, link)


def test_a_wrong_password_gets_the_form_again_without_an_echo(api, link):
    reply = unlock(api, link, "<b>guess</b>")
    assert 'name="password"' in reply.text and "guess" not in reply.text


def test_the_password_is_write_only(api, link):
    assert link["has_password"] and "password" not in link
    for reply in (reread(api, link), api.get("/api/v1/links", query={"q": link["title"]}),
                  api.get("/api/v1/audit", query={"code": link["short_code"]})):
        assert link["long_url"] in reply.text
        assert "argon" not in reply.text and "100%" not in reply.text


def test_only_an_unlocked_visit_is_a_click(api, link):
    phone = {"User-Agent": IPHONE}
    follow(api, link, phone)
    unlock(api, link, "wrong", phone)
    unlock(api, link, PASSWORD, phone)
    assert stats_with(api, link, 1)["bot_clicks"] == 0


def test_a_password_is_set_changed_and_cleared(api):
    link = api.create()
    assert_leads(api, link)
    assert edit(api, link, password="first")["has_password"]
    assert edit(api, link, title="Other edits keep it")["has_password"]
    assert_unlocks(unlock(api, link, "first"), link["long_url"])
    edit(api, link, password="second")
    assert_locked(unlock(api, link, "first"), 403, link)
    assert_unlocks(unlock(api, link, "second"), link["long_url"])
    assert not edit(api, link, password=None)["has_password"]
    assert_leads(api, link)


def test_rules_and_the_query_apply_once_the_link_is_unlocked(api):
    app = new_url()
    link = api.create(password=PASSWORD, forward_query=True, rules=[rule("os", "ios", app)])
    assert_locked(follow(api, link, {"User-Agent": IPHONE}, "a=1"), 200, link)
    assert_unlocks(unlock(api, link, PASSWORD, {"User-Agent": IPHONE}, "a=1"), app + "?a=1")


def test_the_password_does_not_open_a_disabled_link(api, link):
    assert_locked(unlock(api, edit(api, link, state="disabled"), PASSWORD), 410, link)


def test_a_password_is_stored_only_as_an_argon2id_hash(sandbox):
    deployment = Serve(sandbox, shards=1).start()
    password = unique("password")
    unlock(deployment.api, deployment.api.create(password=password), password)
    deployment.kill()
    stored = b"".join(path.read_bytes() for path in sandbox.directory.rglob("*") if path.is_file())
    assert b"$argon2id$" in stored and password.encode() not in stored


def test_attempts_are_limited_by_link_and_address(sandbox):
    api = Serve(sandbox, limit_passwords=2, trusted_proxy="127.0.0.1").start().api
    link, other = (api.create(password=PASSWORD, custom_alias=alias) for alias in ("Menu", "other"))
    guesser, neighbour = ({"X-Forwarded-For": f"203.0.113.{host}"} for host in (1, 2))
    for _ in range(3):
        assert_unlocks(unlock(api, link, PASSWORD, guesser), link["long_url"])

    spellings = ["Menu", "menu", "MENU", "Menu.", "mEnu", "menU"]
    replies = at_once(6, lambda n: unlock(api, {"short_code": spellings[n]}, "wrong", guesser))
    assert sorted(reply.status for reply in replies) == [403] * 2 + [429] * 4
    refused = unlock(api, link, PASSWORD, guesser)
    assert_locked(refused, 429, link)
    assert int(refused.headers["Retry-After"]) > 1
    assert_unlocks(unlock(api, link, PASSWORD, neighbour), link["long_url"])
    assert_unlocks(unlock(api, other, PASSWORD, guesser), other["long_url"])


def test_guesses_from_many_addresses_are_limited_too(sandbox):
    api = Serve(sandbox, limit_passwords=1, trusted_proxy="127.0.0.1").start().api
    link = api.create(password=PASSWORD)
    statuses = [unlock(api, link, "wrong", {"X-Forwarded-For": f"203.0.113.{host}"}).status
                for host in range(20)]
    assert statuses[:10] == [403] * 10 and 429 in statuses
