"""A start that cannot work ends at once, names the cause and harms nothing."""
import os
import socket

import pytest

from harness import Serve, Split, assert_leads, unique


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_an_http_port_in_use_is_named(sandbox, busy_port):
    cause = sandbox.process("serve", listen=f"127.0.0.1:{busy_port}").refusal()
    assert str(busy_port) in cause and "in use" in cause and "--listen" in cause


@pytest.mark.parametrize("command", ["serve", "directory"])
def test_a_zeromq_port_in_use_is_named(sandbox, busy_port, command):
    cause = sandbox.process(command, bind=f"tcp://127.0.0.1:{busy_port}").refusal()
    assert str(busy_port) in cause and "in use" in cause and "--bind" in cause


def test_a_locked_data_directory_is_refused(deploy, sandbox):
    deployment = deploy(shards=1)
    for first in deployment.processes:
        second = sandbox.process(first.command, **first.settings | {"listen": None, "bind": None})
        cause = second.refusal()
        assert "locked" in cause and str(first.data) in cause
    assert_leads(deployment.api, deployment.api.create())


@pytest.mark.parametrize("command", ["serve", "directory"])
def test_a_data_directory_that_cannot_be_made_is_named(sandbox, command):
    file = sandbox.directory / "file"
    file.write_text("kept")
    for data in file, file / "data":
        assert str(file) in sandbox.process(command, data=data).refusal()
    assert file.read_text() == "kept"


@pytest.mark.parametrize("command, arguments, words", [
    ("serve", ["--cache-md", "1"], ["--cache-md", "--cache-mb"]),
    ("serve", ["--cache-mb", "lots"], ["--cache-mb", "lots"]),
    ("serve", ["--cache-mb", "-1"], ["--cache-mb"]),
    ("serve", ["--cache-mb"], ["--cache-mb", "value"]),
    ("serve", ["--shards", "0"], ["--shards"]),
    ("serve", ["--guests", "yes"], ["--guests", "on|off|local"]),
    ("serve", ["--base-url", "ftp://sho.rt"], ["--base-url"]),
    ("serve", ["--app-schemes", "javascript"], ["--app-schemes", "javascript"]),
    ("serve", ["--bind", "nonsense"], ["tcp://HOST:PORT"]),
    ("serve", ["stray"], ["stray"]),
    ("serve", ["--guests", "local", "--trusted-proxy", "127.0.0.1"],
     ["--guests local", "--trusted-proxy"]),
    ("gateway", ["--guests", "local", "--base-url", "https://sho.rt"],
     ["--guests local", "--base-url"]),
    ("shard", ["--guests", "on"], ["--guests"]),
    ("sevre", [], ["sevre", "serve"]),
], ids=lambda value: " ".join(value) if isinstance(value, list) else value)
def test_a_mistyped_command_line_is_refused(sandbox, command, arguments, words):
    process = sandbox.process(command)
    process.arguments = arguments
    cause = process.refusal(status=2)
    assert all(word in cause for word in words), cause
    assert not process.data.exists()


@pytest.mark.parametrize("listen", ["127.0.0.1", "127.0.0.1:70000", "127.0.0.1:http"])
def test_a_malformed_listen_address_is_refused(sandbox, listen):
    assert "--listen" in sandbox.process("serve", listen=listen).refusal(status=2)


@pytest.mark.parametrize("role", ["gateway", "shard", "allocator", "analytics"])
def test_a_wrong_secret_is_named(deploy, sandbox, role):
    deployment = deploy(shards=1, exposed=True)
    wrong = sandbox.directory / "wrong.secret"
    wrong.write_text(os.urandom(32).hex())
    assert "--secret-file" in deployment.add(role, secret_file=wrong).refusal()
    assert_leads(deployment.api, deployment.api.create())


@pytest.mark.parametrize("setting", ["secret_file", "admin_key_file"])
def test_a_secret_that_is_too_short_is_refused(sandbox, setting):
    file = sandbox.directory / "short"
    file.write_text("abc\n")
    assert str(file) in sandbox.process("serve", **{setting: file}).refusal()
    assert file.read_text() == "abc\n"


def test_a_lost_secret_is_not_silently_replaced(sandbox):
    deployment = Serve(sandbox, shards=1).start()
    deployment.stop()
    deployment.secret_file.unlink()
    assert "cluster.secret" in deployment.home.refusal()
    assert not deployment.secret_file.exists()
    deployment.secret_file.write_text(unique("a-new-secret-as-the-refusal-advises"))
    deployment.start().api.create()


def test_another_roles_directory_is_refused(sandbox):
    deployment = Split(sandbox, shards=1).start()
    deployment.allocator.stop()
    cause = deployment.add("shard", data=deployment.allocator.data).refusal()
    assert "allocator" in cause and "shard" in cause
    deployment.allocator.start()
    deployment.wait_ready()


def test_serve_and_a_role_refuse_each_others_directory(sandbox):
    serve, split = Serve(sandbox, shards=1).start(), Split(sandbox, shards=1).start()
    serve.stop()
    split.stop()
    assert "serve" in sandbox.process("directory", data=serve.home.data).refusal()
    assert "shard" in sandbox.process("serve", data=split.shards[0].data).refusal()


def test_another_deployments_directory_is_refused(sandbox):
    ours, theirs = (Serve(sandbox, shards=1, exposed=True).start() for _ in range(2))
    link = theirs.api.create()
    theirs.stop()
    assert "deployment" in ours.add("shard", data=theirs.home.data / "shard-1").refusal()
    assert_leads(theirs.start().api, link)


def test_data_of_a_newer_format_is_refused(sandbox):
    deployment = Serve(sandbox, shards=1).start()
    deployment.stop()
    identity = deployment.home.data / "shard-1" / "identity"
    newer = identity.read_text().replace("format = 2", "format = 999")
    identity.write_text(newer)
    assert "newer" in deployment.home.refusal()
    assert identity.read_text() == newer
