"""Where settings come from, and that the manual keeps up with them and with the error codes."""
import re

import pytest

from harness import ROOT, Serve
from harness.process import COMMANDS, settings_of


def test_a_flag_beats_a_variable_which_beats_the_file(sandbox):
    config = sandbox.directory / "shortwire.conf"
    config.write_text("# A comment.\n\nbase_url = https://file.example\nguests = on\n")
    deployment = Serve(sandbox, shards=1, config=config)

    def base_url():
        short_url = deployment.restart().api.create()["short_url"]
        assert deployment.guest.shorten("https://example.com/").status == 201
        return short_url.rpartition("/")[0]

    assert base_url() == "https://file.example"
    deployment.home.environment["SHORTWIRE_BASE_URL"] = "https://variable.example"
    assert base_url() == "https://variable.example"
    deployment.home.arguments = ["--base-url=https://flag.example/"]
    assert base_url() == "https://flag.example"


def test_one_file_serves_every_role(deploy, sandbox):
    config = sandbox.directory / "shortwire.conf"
    config.write_text("guests = on\nrange-size = 3\nsweep_after_s = 60\n")
    deployment = deploy(shards=1, config=config)
    assert deployment.guest.shorten("https://example.com/").status == 201
    assert deployment.api.metrics().total("ids_left") <= 6


@pytest.mark.parametrize("content, words", [
    ("guests = off\ncache_md = 1\n", ["line 2", "cache_md"]), ("guests\n", ["line 1"]),
    ("cache_mb = lots\n", ["line 1", "lots"]), (None, ["--config"]),
], ids=["unknown", "no_value", "bad_value", "no_file"])
def test_a_mistake_in_the_file_is_located(sandbox, content, words):
    config = sandbox.directory / "shortwire.conf"
    if content:
        config.write_text(content)
    cause = sandbox.process("serve", config=config).refusal(status=2)
    assert all(word in cause for word in [str(config), *words]), cause


def test_a_bad_variable_is_named(sandbox):
    serve = sandbox.process("serve")
    serve.environment["SHORTWIRE_CACHE_MB"] = "lots"
    assert "SHORTWIRE_CACHE_MB" in serve.refusal(status=2)


def test_the_manual_has_every_flag():
    flags = {name.replace("_", "-") for command in COMMANDS for name in settings_of(command)}
    documented = set(re.findall(r"--([a-z][a-z0-9-]*)", (ROOT / "docs/settings.md").read_text()))
    assert "cache-mb" in flags
    assert flags - documented == set()


def test_the_manual_has_every_error_code():
    table = (ROOT / "proto/base/status.h").read_text()
    codes = set(re.findall(r'X\(\w+, +\d+, +[45]\d\d, +"(\w+)"', table))
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text()))
    assert "alias_taken" in codes
    assert codes - documented == set()
