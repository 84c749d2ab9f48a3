"""Links that ask for a password."""
import contextlib
import signal
import time

import pytest

from harness import Serve, assert_leads, at_once, eventually, unique
from harness.links import IPHONE, edit, follow, new_url, reread, rule, stats_with, unlock
from harness.raw import RawConnection, head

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


def coming_from(host):
    return {"X-Forwarded-For": f"203.0.113.{host}"}


def guess(code, host):
    body = b"password=wrong"
    return head("POST", f"/{code}", f"X-Forwarded-For: 203.0.113.{host}",
                f"Content-Length: {len(body)}") + body


def await_pauses(api, count):
    eventually(lambda: api.metrics().total("password_pauses_total") >= count, "guesses to pause")


def test_a_crowd_with_the_right_password_all_gets_in(sandbox):
    api = Serve(sandbox, shards=1, trusted_proxy="127.0.0.1", http_timeout_ms=30000).start().api
    link = api.create(password=PASSWORD)
    for host_of in (lambda _: 1, lambda number: number):
        for reply in at_once(40, lambda n: unlock(api, link, PASSWORD, coming_from(host_of(n)))):
            assert_unlocks(reply, link["long_url"])


def test_parallel_guesses_are_slowed_and_the_right_password_still_works(sandbox):
    api = Serve(sandbox, shards=1, limit_passwords=2, trusted_proxy="127.0.0.1",
                cache_mb=0).start().api
    link, other = (api.create(password=PASSWORD, custom_alias=alias) for alias in ("Menu", "other"))
    spellings, started = ["Menu", "menu", "MENU", "Menu."], time.monotonic()
    with contextlib.ExitStack() as stack:
        guessers = [stack.enter_context(RawConnection(api.port)).send(guess(code, 1))
                    for code in spellings]
        await_pauses(api, 1)
        # One gives the metrics, and that of the request before may not have been given back yet.
        assert min(api.metrics().total("http_busy_workers") for _ in range(3)) == 1
        assert_unlocks(unlock(api, link, PASSWORD, coming_from(2)), link["long_url"])
        assert_unlocks(unlock(api, other, PASSWORD, coming_from(1)), other["long_url"])
        assert_unlocks(unlock(api, link, PASSWORD, coming_from(1)), link["long_url"])
        assert time.monotonic() - started >= 2 * 2
        replies = sorted((guesser.reply() for guesser in guessers), key=lambda reply: reply.status)
    assert [reply.status for reply in replies] == [403, 403, 429, 429]
    assert_locked(replies[-1], 429, link)
    assert int(replies[-1].headers["Retry-After"]) > 1


def test_a_guesser_gains_nothing_by_hanging_up(sandbox):
    api = Serve(sandbox, shards=1, limit_passwords=1, trusted_proxy="127.0.0.1").start().api
    link = api.create(password=PASSWORD)
    assert unlock(api, link, "wrong", coming_from(1)).status == 403
    started = time.monotonic()
    for number in range(40):
        with RawConnection(api.port) as guesser:
            guesser.send(guess(link["short_code"], 1))
            if not number:
                await_pauses(api, 1)
    assert_unlocks(unlock(api, link, PASSWORD, coming_from(1)), link["long_url"])
    took_s = time.monotonic() - started
    assert took_s >= 2 and api.metrics().total("password_pauses_total") <= took_s / 2 + 1


def test_many_guessers_are_slowed_together_and_lock_nobody_out(sandbox):
    api = Serve(sandbox, shards=1, limit_passwords=1, trusted_proxy="127.0.0.1",
                drain_ms=100).start().api
    link = api.create(password=PASSWORD)
    with contextlib.ExitStack() as stack:
        guessers = [stack.enter_context(RawConnection(api.port))
                    .send(guess(link["short_code"], host)) for host in range(20)]
        await_pauses(api, 5)
        assert sum(guesser.has_input(0) for guesser in guessers) < 16
        for host in range(100, 115):
            assert_unlocks(unlock(api, link, PASSWORD, coming_from(host)), link["long_url"])


def test_queued_guesses_make_room_on_a_full_server(sandbox):
    api = Serve(sandbox, shards=1, limit_passwords=1, max_connections=20, drain_ms=100).start().api
    link, open_link = api.create(password=PASSWORD), api.create()
    with contextlib.ExitStack() as stack:
        for _ in range(60):
            stack.enter_context(RawConnection(api.port)).send(guess(link["short_code"], 1))
        assert_leads(api, open_link)


def test_a_guesser_does_not_hold_up_a_stop(sandbox):
    deployment = Serve(sandbox, shards=1, limit_passwords=1, drain_ms=60000).start()
    api = deployment.api
    link = api.create(password=PASSWORD)
    with contextlib.ExitStack() as stack:
        guessers = [stack.enter_context(RawConnection(api.port)).send(guess(link["short_code"], 1))
                    for _ in range(40)]
        await_pauses(api, 1)
        deployment.home.signal(signal.SIGTERM)
        # Left alone, the last of them would queue for 30 s.
        assert deployment.home.wait(timeout=20) == 0
        assert {guesser.reply().status for guesser in guessers} == {403, 429}
