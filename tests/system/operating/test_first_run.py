"""What a new operator sees: the address, a curl line, and the files that were made."""
import json
import re
import stat
import subprocess

import pytest

from harness import Api, Serve, assert_leads, eventually
from harness.polling import WAIT_LIMIT_S
from harness.process import COMMANDS, clean_environment, output_of, read_identity

pytestmark = pytest.mark.optimised


def curl_line(serve):
    def printed():
        serve.check()
        return re.findall(r"^\s*(curl .*)\n", serve.stdout, re.MULTILINE)

    [line] = eventually(printed, "the curl line")
    return line


def paste(line, directory):
    output = subprocess.run(["sh", "-c", line], cwd=directory, env=clean_environment(), check=True,
                            stdout=subprocess.PIPE, timeout=WAIT_LIMIT_S).stdout
    return json.loads(output)


@pytest.mark.parametrize("data", [None, "it's my $data"], ids=["default", "awkward_path"])
def test_the_printed_line_shortens_a_url_and_can_be_pasted_twice(sandbox, data):
    serve = sandbox.process("serve", data=data).start()
    line = curl_line(serve)
    base_url = f"http://localhost:{serve.port}"
    assert f"Shortwire is ready at {base_url}" in serve.stdout
    assert f":{serve.port}/" in line
    # The session's cookie is for the host that the link names.
    assert f"  {base_url}/-/app/#/sign-in?token=" in serve.stdout

    # A second terminal may be in another directory.
    for directory in sandbox.directory, sandbox.directory.parent:
        link = paste(line, directory)
        assert link["short_url"] == f"{base_url}/{link['short_code']}"
        assert link["tenant_id"] == "default"
        assert_leads(Api(serve.port), link)

    key = (sandbox.directory / (data or "data") / "admin.key").read_text().strip()
    assert key not in serve.stdout + serve.log


def test_the_printed_line_works_before_the_base_url_leads_here(sandbox):
    serve = sandbox.process("serve", base_url="https://sho.rt").start()
    line = curl_line(serve)
    assert "Shortwire is ready at https://sho.rt" in serve.stdout
    assert f":{serve.port}/" in line and "sho.rt" not in line
    assert paste(line, sandbox.directory)["short_url"].startswith("https://sho.rt/")


def test_the_key_and_the_secret_are_private_and_survive_a_restart(deploy):
    deployment = deploy(shards=1)
    files = [deployment.admin_key_file, deployment.secret_file]
    contents = [file.read_bytes() for file in files]
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600, 0o600]
    assert all(len(content.strip()) >= 32 for content in contents)
    deployment.restart()
    assert [file.read_bytes() for file in files] == contents


def test_serve_keeps_a_subdirectory_for_each_actor(sandbox):
    data = Serve(sandbox, shards=3).start().home.data
    names = ["directory", "allocator", "analytics", "shard-1", "shard-2", "shard-3"]
    identities = [read_identity(data / name) for name in names]
    assert [each["role"] for each in identities] == [name.split("-")[0] for name in names]
    assert len({each["deployment"] for each in identities}) == 1
    assert len({each["member"] for each in identities}) == len(names)


def test_a_new_deployment_takes_little_disk(sandbox):
    """RocksDB's default preallocation would take 74 MiB for each database."""
    deployment = Serve(sandbox, shards=1).start()
    deployment.api.create()
    taken = sum(path.stat().st_blocks * 512 for path in deployment.home.data.rglob("*"))
    assert taken < 32 << 20


def test_help_names_every_command():
    assert set(COMMANDS) <= set(output_of("--help").split())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_lists_its_own_flags(command):
    flags = re.findall(r"^\s+(--\S+)", output_of(command, "--help"), re.MULTILINE)
    assert "--data" in flags
    assert ("--listen" in flags) == (command in ("serve", "gateway"))
    assert ("--join" in flags) == (command not in ("serve", "directory"))


def test_version_prints_the_programs_version():
    assert re.fullmatch(r"shortwire \d+\.\d+\.\d+\n", output_of("--version"))
