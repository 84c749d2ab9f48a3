"""shortwire import and shortwire export."""
import json
import signal

import pytest

from harness import Serve, eventually
from harness.accounts import list_all, make_tenant
from harness.cli import Cli, StandIn
from harness.transfer import SAMPLES, export, numbered_rows, rows_of


@pytest.fixture
def shape():
    return Serve


@pytest.fixture
def cli(shared, tmp_path):
    return Cli(tmp_path, *Cli.of(shared).flags)


@pytest.fixture
def tenant(api):
    return make_tenant(api)


@pytest.fixture
def own(tenant):
    """Flags for a tenant and a domain of the test's own."""
    return "--tenant", tenant.id, "--domain", tenant.add_domain()


def test_commands_preview_import_and_export_a_file(cli, tenant, own, tmp_path):
    sample = SAMPLES / "bitly-current.csv"
    preview = cli.run("import", sample, "--dry-run", *own).stdout
    assert "bitly" in preview and "/promo -> https://example.com/p" in preview
    assert "2 to create" in preview and list_all(tenant.api, "links") == []
    assert "2 created, 0 unchanged, 1 skipped" in cli.run("import", sample, *own).stdout
    again = cli.run("import", "-", "--json", *own, input=sample.read_bytes())
    assert json.loads(again.stdout)["unchanged"] == 2

    for format in "csv", "ndjson":
        assert "2 links" in cli.run("export", "--output", f"links.{format}", *own).stderr
        assert (tmp_path / f"links.{format}").read_bytes() == export(tenant.api, format)
    assert cli.run("export", *own).stdout.encode() == export(tenant.api, "csv")


def test_rejected_rows_are_shown_safely_and_reported(cli, own, tmp_path):
    content = b"code,url\nfine,https://example.com/\n" + b"\x1b[2J,https://example.com/\n" * 25
    done = cli.run("import", "-", "--report", "rejected.csv", *own, input=content, status=1)
    assert "1 created" in done.stdout and "25 rejected" in done.stdout
    assert "line 3: " in done.stderr and "line 23" not in done.stderr and "\x1b" not in done.stderr
    assert [row[0] for row in rows_of((tmp_path / "rejected.csv").read_bytes())] \
        == ["row", *map(str, range(3, 28))]


def test_an_encoding_is_asked_for_and_taken(cli, own):
    content = "alias,url\nřeč,https://example.com/\n".encode("windows-1250")
    assert "--encoding" in cli.run("import", "-", *own, input=content, status=2).stderr
    done = cli.run("import", "-", "--encoding", "windows-1250", "--json", *own, input=content)
    assert json.loads(done.stdout)["samples"][0]["short_code"] == "řeč"


def test_a_terminal_gets_a_progress_bar(cli, own, tmp_path):
    (tmp_path / "links.csv").write_bytes(numbered_rows(100))
    assert "100%" in cli.on_terminal("import", "links.csv", *own)


def test_ctrl_c_stops_an_import_and_says_what_it_made(cli, tenant, own):
    with cli.running("import", "-", *own, "--report", "rejected.csv") as command:
        command.child.stdin.write(numbered_rows(6000))
        job, = eventually(lambda: [each for each in cli.json("imports", "list", *own[:2])["imports"]
                                   if each["created"]], "the first links")
        command.child.send_signal(signal.SIGINT)
        command.finish(-signal.SIGINT)
    made = len(list_all(tenant.api, "links"))
    assert 0 < made < 6000 and f"stopped after {made} rows: {made} links were" in command.lines[0]
    again = cli.run("imports", "stop", job["import_id"], *own[:2])
    assert again.stdout.splitlines() == command.lines
    assert not list(cli.directory.glob("rejected.csv*"))


@pytest.mark.parametrize("last_line, cause", [
    (b'{"outcome":"failed","problem":{"code":"unavailable","detail":"a shard is down"}}\n',
     "a shard is down"), (b"", "cut short")])
def test_an_export_is_whole_only_if_its_last_line_says_so(tmp_path, last_line, cause):
    reply = 200, {"Preference-Applied": "outcome-line"}, b"short_url\r\n" + last_line
    with StandIn(lambda request: reply) as server:
        done = server.cli(tmp_path).run("export", "--output", "links.csv", status=6)
    assert cause in done.stderr and not (tmp_path / "links.csv").exists()


def test_files_that_cannot_be_imported_are_refused_with_the_cause(cli, own, tmp_path):
    (tmp_path / "links.xlsx").write_bytes(b"PK\x03\x04" + bytes(3_000_000))
    assert "as CSV" in cli.run("import", "links.xlsx", *own, status=2).stderr
    assert "missing.csv" in cli.run("import", "missing.csv", status=1).stderr
    with open(tmp_path / "huge.csv", "wb") as sparse:
        sparse.truncate(5 << 30)
    assert "4 GiB" in cli.run("import", "huge.csv", status=1).stderr


def test_a_file_is_sent_again_after_a_503(tmp_path):
    answers = [(503, {}, b'{"code": "busy", "detail": "busy"}'), (200, {}, b'{"created": 1}')]
    with StandIn(lambda request: answers.pop(0)) as server:
        server.cli(tmp_path).run("import", SAMPLES / "dub.csv")
    assert [each.body for each in server.requests] == 2 * [(SAMPLES / "dub.csv").read_bytes()]


def test_an_export_that_is_cut_short_does_not_get_its_name(tmp_path):
    with StandIn(lambda request: (200, {"Content-Length": 99}, b"short_url\r\n")) as server:
        done = server.cli(tmp_path).run("export", "--output", "links.csv", status=6)
    assert "incomplete" in done.stderr and not (tmp_path / "links.csv").exists()


def test_the_report_does_not_replace_the_file_that_is_imported(tmp_path):
    (tmp_path / "links.csv").write_text("url\n")
    with StandIn() as server:
        done = server.cli(tmp_path).run("import", "links.csv", "--report", "./links.csv", status=2)
    assert "overwrite" in done.stderr and not server.requests
    assert (tmp_path / "links.csv").read_text() == "url\n"


def test_an_export_has_the_format_that_its_name_promises(tmp_path):
    with StandIn() as server:
        cli = server.cli(tmp_path)
        assert ".csv" in cli.run("export", "--output", "links.xlsx", status=2).stderr
        for name in "LINKS.JSON", "links.ndjson", "json.csv":
            cli.run("export", "--output", name)
    assert [each.path.partition("=")[2] for each in server.requests] == ["ndjson", "ndjson", "csv"]
