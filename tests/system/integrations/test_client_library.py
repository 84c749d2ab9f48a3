"""The C client library, through the example that is built with it."""
import re
import subprocess

from harness import assert_redirect, eventually, unique
from harness.polling import WAIT_LIMIT_S
from harness.process import BINARY
from harness.replicas import Hosts

EXAMPLE = BINARY.with_name("example-client")


def command(deployment, *words, secret_file=None):
    return [EXAMPLE, deployment.home.endpoint, secret_file or deployment.secret_file, *words]


def failure_of(words):
    result = subprocess.run(words, capture_output=True, text=True, timeout=WAIT_LIMIT_S)
    assert result.returncode == 1 and not result.stdout, result
    return result.stderr.splitlines()[-1]


def test_the_library_shortens_resolves_follows_clicks_counts_and_deletes(shared):
    with subprocess.Popen(command(shared, " example.com/a b"), stdout=subprocess.PIPE,
                          text=True) as example:
        try:
            code, url = re.match(r"/(\w{7}) leads to (\S+);", example.stdout.readline()).groups()
            assert url == "https://example.com/a%20b"
            assert shared.api.link(code).json["created_by"]["key_id"] == "client"
            assert_redirect(shared.api.visit(code), url)
            output = example.communicate(timeout=WAIT_LIMIT_S)[0]
        finally:
            example.kill()
    event_id = shared.api.get("/api/v1/clicks", query={"code": code}).json["event_id"]
    assert output == f"click {event_id} by a bot\n0 human and 1 bot clicks\n"
    assert example.returncode == 0
    eventually(lambda: shared.api.visit(code).status == 410)


def test_refusals_have_the_apis_codes(shared):
    alias = shared.api.create(custom_alias=unique())["short_code"]
    taken = failure_of(command(shared, "https://example.com/", alias.upper()))
    assert taken.startswith("alias_taken: ")
    assert failure_of(command(shared, "javascript:alert(1)")).startswith("invalid_url: ")


def test_another_secret_is_named_as_the_cause(shared, tmp_path):
    (tmp_path / "secret").write_text("x" * 32)
    words = command(shared, "https://example.com/", secret_file=tmp_path / "secret")
    assert failure_of(words).startswith("wrong_secret: ")


def test_the_library_finds_the_primaries_from_a_follower_and_follows_a_failover(sandbox):
    hosts = Hosts(sandbox, shards=1).grow()
    follower = hosts.hosts[1]
    with subprocess.Popen([EXAMPLE, follower.endpoint, hosts.secret_file, "example.com/"],
                          stdout=subprocess.PIPE, text=True) as example:
        try:
            code = re.match(r"/(\w{7}) leads to", example.stdout.readline())[1]
            hosts.home.stop()
            api = hosts.api_at(follower)
            assert_redirect(api.visit(code), "https://example.com/")
            assert example.wait(WAIT_LIMIT_S) == 0
        finally:
            example.kill()
    assert api.link(code).status == 410
