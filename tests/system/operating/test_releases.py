"""Every release's data opens whole, and its requests get the replies that they got from it."""
import pytest

from harness import eventually
from harness.cli import Cli
from harness.limited import clicks_left, press
from harness.releases import FOLDER, any_like, differences, exchanges_of, send, serve_on, unpack
from harness.upgrades import await_version

RELEASES = sorted(path.parent for path in FOLDER.glob("*/data.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, sandbox):
    unpack(request.param, sandbox)
    return request.param


# Replies that a later release changed on purpose, with an upgrade step in docs/changelog.md.
CHANGED = {("HEAD", "/options"): {  # a link with max_clicks
    "status": 200, "body": None,
    "headers": {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}}}


def expected_of(exchange):
    request = exchange["request"]
    return CHANGED.get((request["method"], request["path"]), exchange["reply"])


def assert_honoured(deployment, exchanges):
    assert len(exchanges) > 30
    assert [f"{each['request']['method']} {each['request']['path']}: {difference}"
            for each in exchanges
            for difference in differences(expected_of(each),
                                          send(deployment, each["request"]))] == []


def test_there_is_a_release_and_a_changed_reply_would_be_noticed():
    assert RELEASES
    recorded = {"kept": [1], "id": any_like("a")}
    assert not list(differences(recorded, {"kept": [1], "id": "b", "new": 1}))
    for given in ({"id": "b"}, {"kept": [True], "id": "b"}, {"kept": [], "id": "b"},
                  {"kept": [1], "id": None}):
        assert list(differences(recorded, given))


def test_a_releases_data_opens_and_its_exchanges_are_honoured(release, sandbox):
    deployment = serve_on(sandbox, "serve").start()
    assert_honoured(deployment, exchanges_of(release))
    deployment.add_gateway(data=sandbox.directory / "gateway")
    eventually(lambda: deployment.api.stats("spooled").json["human_clicks"] == 1,
               "the spooled click")
    owner = deployment.api.with_key(exchanges_of(release)[0]["request"]["key"])
    await_version(deployment.api)
    limited = owner.link("options").json
    assert press(owner, limited).status == 303 and clicks_left(owner, limited) == 999
    deployment.stop()
    Cli(sandbox.directory).run("check", "--data", "serve")


def test_a_releases_backup_is_restored(release, sandbox):
    Cli(sandbox.directory).run("restore", "backups", "--data", "restored")
    assert_honoured(serve_on(sandbox, "restored").start(),
                    [each for each in exchanges_of(release) if each["reads_stored_data"]])
