"""shortwire clicks tail, export, replay and rebuild."""
import contextlib
import gzip
import json
import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import Serve, Split, eventually, unique
from harness.accounts import json_of, make_tenant
from harness.cli import Cli, StandIn
from harness.links import IPHONE, follow, stats_with
from harness.relay import Relay

MAY_1ST_S = 1714521600  # 2024


def made_up(code, count, step_s=1, **fields):
    """Lines of clicks that no other test has."""
    run = unique()
    return [json.dumps({"event_id": f"{run}-{number}", "tenant_id": "moved", "code": code,
                        "occurred_at": MAY_1ST_S + number * step_s, "traffic_class": "human"}
                       | fields) for number in range(count)]


def as_file(lines):
    return "".join(line + "\n" for line in lines).encode()


def replay(cli, content, *flags, status=0):
    return cli.run("clicks", "replay", "-", *flags, input=content, status=status)


def stored(api, **query):
    reply = api.get("/api/v1/clicks", query=query)
    assert reply.status == 200, reply
    return reply.text.splitlines()


def click(api, link, times=1, **headers):
    for _ in range(times):
        assert follow(api, link, {"User-Agent": IPHONE} | headers).status == 302


@pytest.fixture
def cli(shared):
    return Cli.of(shared)


@pytest.fixture
def own(sandbox):
    return Serve(sandbox, shards=1).start()


def test_tail_shows_new_clicks_of_one_link_to_people(own):
    link, other = own.api.create(), own.api.create()
    click(own.api, link, Referer="https://old.example/")
    stats_with(own.api, link, 1)
    with Cli.of(own).running("clicks", "tail", "--code", link["short_code"]) as tail:
        def shows_a_click():
            click(own.api, other)
            click(own.api, link, Referer="https://news.example/story")
            return tail.lines

        lines = eventually(shows_a_click, "a click to show", interval=0.3)
    assert {tuple(line.split()[1:]) for line in lines} == {
        ("human", "mobile", "-", "/" + link["short_code"], "from", "news.example")}


def test_tail_outlasts_a_restart_on_another_port_without_gaps_or_repeats(own, sandbox):
    link = own.api.create()
    cli = Cli(sandbox.directory, "--data", own.home.data)
    with cli.running("clicks", "tail", "--json", "--after", "0-0") as tail:
        click(own.api, link, 3)
        tail.await_lines(3)
        click(own.api, link, 4)
        own.home.restart(listen=f"127.0.0.1:{sandbox.port()}")
        click(own.wait_ready().api, link, 5)
        assert tail.await_lines(12) == stored(own.api)


def test_tail_misses_nothing_when_it_is_cut_before_its_first_click(own, sandbox):
    link, port = own.api.create(), sandbox.port()
    cli = Cli(sandbox.directory, "--url", f"http://127.0.0.1:{port}", SHORTWIRE_KEY=own.admin_key)
    replay(Cli.of(own), as_file(made_up("old", 2)))
    with contextlib.ExitStack() as stack:
        with StandIn(lambda _: (200, {"Content-Length": 1}, b""), port):
            tail = stack.enter_context(cli.running("clicks", "tail", "--json"))
            eventually(lambda: "Retrying" in tail.stderr, "tail to be cut")
        click(own.api, link, 3)
        stats_with(own.api, link, 3)
        with Relay(port, own.gateway.port):
            assert tail.await_lines(3) == stored(own.api, code=link["short_code"])


def test_tail_gives_up_with_the_cursor_to_go_on_from(own):
    replay(Cli.of(own), as_file(made_up("a", 2)))
    with Cli.of(own).running("clicks", "tail", "--json", "--after", "0-0", "--retry-s", 1) as tail:
        cursor = json.loads(tail.await_lines(2)[-1])["cursor"]
        own.stop()
        tail.finish(status=6)
        assert f"--after {cursor}\n" in tail.stderr


@pytest.mark.parametrize("words", [("tail",), ("tail", "--json"), ("export",)], ids=" ".join)
def test_a_click_cannot_steer_the_terminal(tmp_path, words):
    code = "caf\xe9\x1b[2J\x9b\u202e"
    line = json.dumps({"code": code, "cursor": "1-1"}, ensure_ascii=False)
    with StandIn(lambda _: (200, {}, as_file([line]))) as server:
        status = 6 if "tail" in words else 0
        shown = server.cli(tmp_path).run("clicks", *words, status=status).stdout
    assert "caf\xe9\\u001b[2J\\u009b\\u202e" in shown


def test_export_and_replay_carry_stats_to_another_deployment(own, sandbox):
    link = own.api.create(custom_alias="spring")
    click(own.api, link, 5, Referer="https://news.example/")
    stats = stats_with(own.api, link, 5)
    done = Cli.of(own).run("clicks", "export", "--output", "clicks.ndjson")
    assert (done.stdout, done.stderr) == ("", "Exported 5 clicks to clicks.ndjson\n")

    other = Serve(sandbox, shards=1).start()
    other.api.create(custom_alias="spring")
    for summary in ["5 accepted, 0 already there", "0 accepted, 5 already there"]:
        done = Cli.of(other).run("clicks", "replay", "clicks.ndjson")
        assert (done.stdout, done.stderr) == (f"{summary}, 0 rejected\n", "")
        assert stats_with(other.api, link, 5) == stats
    assert Cli.of(other).run("clicks", "rebuild").stdout == "Rebuilt the rollups.\n"
    assert json_of(other.api.stats("spring")) == stats


def test_clicks_export_applies_its_filters(cli, api):
    tenant, code = make_tenant(api), unique()
    replay(cli, as_file(made_up(code, 5, step_s=86400, tenant_id=tenant.id) + made_up(code, 1)))
    lines = stored(tenant.api)
    assert len(lines) == 5

    def export(*flags):
        return cli.run("clicks", "export", "--tenant", tenant.id, *flags).stdout.splitlines()

    assert export() == lines
    assert export("--from", "2024-05-02", "--to", "2024-05-03") == lines[1:3]
    assert export("--from", "2024-05-04T02:00:00+02:00") == lines[3:]
    assert export("--after", json.loads(lines[1])["cursor"]) == lines[2:]
    assert export("--code", "another") == []
    assert "--from soon: " in cli.run("clicks", "export", "--from", "soon", status=2).stderr


def cut_after_two_lines(lines):
    """Answers as the server does, but breaks off in the middle of each third line."""
    def answer(request):
        after = parse_qs(urlsplit(request.path).query).get("after", ["1-0"])[0]
        rest = lines[int(after.partition("-")[2]):]
        return 200, {"Content-Length": len(as_file(rest))}, as_file(rest)[:2 * len(lines[0]) + 9]
    return answer


NUMBERED = [json.dumps({"cursor": f"1-{number}"}) for number in range(1, 8)]


def test_export_resumes_where_it_was_cut(tmp_path):
    with StandIn(cut_after_two_lines(NUMBERED)) as server:
        done = server.cli(tmp_path).run("clicks", "export", "--to", "2024-05-01")
    assert done.stdout.splitlines() == NUMBERED
    assert ["to=2024-05-01" in request.path for request in server.requests] == [True] * 4


def test_an_export_of_damaged_data_is_not_retried(tmp_path):
    problem = json.dumps({"code": "corrupt_data", "detail": "Stored data is damaged"}).encode()
    with StandIn(lambda _: (503, {"Content-Type": "application/problem+json"}, problem)) as server:
        assert "damaged" in server.cli(tmp_path).run("clicks", "export", status=1).stderr
    assert len(server.requests) == 1


def test_an_export_that_cannot_finish_says_so_and_spares_the_old_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    with StandIn(cut_after_two_lines(NUMBERED)) as server:
        words = ("clicks", "export", "--output", "out", "--retry-s", 0)
        cause = server.cli(tmp_path).run(*words, status=6).stderr
        assert "incomplete" in cause and "out.part" in cause and "--after 1-2" in cause
        assert "unfinished" in server.cli(tmp_path).run(*words, status=1).stderr
    assert (tmp_path / "out").read_text() == "earlier"
    assert (tmp_path / "out.part").read_text().splitlines() == NUMBERED[:2]


def test_an_export_to_a_full_disk_fails(tmp_path):
    with StandIn(lambda _: (200, {}, as_file(NUMBERED))) as server, open("/dev/full", "w") as full:
        done = server.cli(tmp_path).run("clicks", "export", stdout=full, status=1)
    assert "No space left" in done.stderr and len(server.requests) == 1


def test_every_bad_line_is_reported_by_its_number_and_the_rest_goes_on(cli, api):
    code = unique()
    lines = made_up(code, 20000)
    bad = [2, *range(5000, 7500), 8192, 8193, 15000, 19999]
    for number in bad:
        lines[number - 1] = "{}"
    lines[15000 - 1] = "x" * 3_000_000
    lines[9] = ""
    done = replay(cli, ("\ufeff" + "\r\n".join(lines)).encode(), "--json", status=1)
    assert [int(each) for each in re.findall(r"^line (\d+): \S", done.stderr, re.MULTILINE)] == bad
    good = len(lines) - len(bad) - 1
    assert json.loads(done.stdout) == {"accepted": good, "duplicates": 0, "rejected": len(bad)}
    assert len(stored(api, code=code)) == good


@pytest.mark.parametrize("content, cause", [
    (gzip.compress(b"{}\n"), "compressed"), ("{}\n".encode("utf-16"), "UTF-16"),
    (None, "No such file"),
], ids=["gzip", "utf-16", "missing"])
def test_a_file_that_cannot_be_replayed_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "saved").write_bytes(content)
    with StandIn(lambda _: (200, {}, b'{"accepted": 0}')) as server:
        done = server.cli(tmp_path).run("clicks", "replay", "saved", status=1)
    assert "saved" in done.stderr and cause in done.stderr


def test_replay_sends_bounded_chunks(tmp_path):
    content = as_file(made_up("a", 30000))
    with StandIn(lambda _: (200, {}, b'{"accepted": 0}')) as server:
        replay(server.cli(tmp_path), content)
    assert b"".join(request.body for request in server.requests) == content
    assert max(len(request.body) for request in server.requests) < 1 << 20 < len(content)


def test_lines_from_a_slow_pipe_count_as_they_come(cli, api):
    code = unique()
    content = as_file(made_up(code, 2))
    with cli.running("clicks", "replay", "-") as command:
        command.child.stdin.write(content[:-20])
        eventually(lambda: len(stored(api, code=code)) == 1, "the first click")
        command.child.stdin.write(content[-20:])
        command.finish()
        assert command.lines == ["2 accepted, 0 already there, 0 rejected"]


def test_replay_waits_for_analytics_or_says_where_it_stopped(sandbox):
    split = Split(sandbox, shards=1).start()
    content = as_file(made_up("a", 50))
    with Cli.of(split).running("clicks", "replay", "-") as command:
        split.analytics.stop()
        command.child.stdin.write(content)
        eventually(lambda: "Retrying" in command.stderr, "a 503")
        without_retries = replay(Cli.of(split), content, "--retry-s", 0, status=6)
        assert "stopped at line 1," in without_retries.stderr
        split.start()
        command.finish()
    assert len(stored(split.api)) == 50


def test_replay_with_speed_keeps_the_original_pace(tmp_path):
    lines = made_up("a", 3, step_s=60)
    lines.insert(1, '{"occurred_at": "9000-01-01T00:00:00Z"}')
    arrivals = {}

    def answer(request):
        arrivals.update(dict.fromkeys(request.body.decode().splitlines(), time.monotonic()))
        return 200, {}, b'{"accepted": 0}'

    began = time.monotonic()
    with StandIn(answer) as server:
        replay(server.cli(tmp_path), as_file(lines), "--speed", "60.0")
    assert list(arrivals) == lines
    assert arrivals[lines[2]] - began > 0.99 and arrivals[lines[3]] - began > 1.99
    assert arrivals[lines[0]] < arrivals[lines[3]]


@pytest.mark.parametrize("columns", [40, 100])
def test_a_terminal_gets_a_progress_bar_that_fits_and_is_cleared(own, sandbox, columns):
    (sandbox.directory / "clicks").write_bytes(as_file(made_up("a", 5) + ["{}"]))
    shown = Cli.of(own).on_terminal("clicks", "replay", "clicks", "--speed", 5, columns=columns,
                                    status=1)
    bars = re.findall(r"\r(\[#*-*\] +(\d+)%[^\r]*)\x1b\[K", shown)
    shares = [int(share) for _, share in bars]
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 100) and len(set(shares)) > 2
    assert max(len(bar) for bar, _ in bars) < columns
    assert "\r\x1b[Kline 6: " in shown and "\r\x1b[Kshortwire: " in shown
