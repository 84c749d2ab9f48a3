"""Roles finding one another, changing places, and coming back without their data."""
import shutil

import pytest

from harness import Api, Serve, Split, assert_leads, assert_problem, eventually, throughout
from harness.wire_records import ROLE_SHARD


def readiness(gateway):
    return Api(gateway.port).get("/readyz").status


def test_roles_wait_for_a_directory_that_starts_last(sandbox):
    deployment = Split(sandbox)
    for process in reversed(deployment.processes[1:]):
        process.start()
    throughout(1, lambda: all(process.running for process in deployment.processes[1:]))
    api = deployment.start().api
    assert_leads(api, api.create())


@pytest.mark.parametrize("late_role", ["shard", "allocator"])
def test_a_gateway_is_ready_only_once_it_can_shorten_and_redirect(sandbox, late_role):
    deployment = Split(sandbox, guests="local")
    late = next(process for process in deployment.processes if process.command == late_role)
    for process in deployment.processes:
        if process is not late:
            process.start()
    gateway = deployment.gateway
    eventually(lambda: Api(gateway.port).get("/healthz").status == 200)
    throughout(1, lambda: readiness(gateway) == 503)
    assert_problem(deployment.guest.shorten("https://example.com/"), 503)
    late.start()
    eventually(lambda: readiness(gateway) == 200)
    assert_leads(deployment.api, deployment.api.create())


def test_a_gateway_without_a_directory_never_says_not_found(sandbox):
    deployment = Split(sandbox, shards=1).start()
    link = deployment.api.create()
    deployment.directory.kill()
    deployment.gateway.restart()
    eventually(lambda: readiness(deployment.gateway))
    assert deployment.api.visit(link["short_code"]).status in (302, 503)
    assert_leads(deployment.start().api, link)


@pytest.mark.parametrize("role", ["gateway", "shard"])
@pytest.mark.parametrize("has_secret", [False, True], ids=["for_the_secret", "for_the_directory"])
def test_sigterm_ends_a_role_that_is_still_waiting(sandbox, role, has_secret):
    secret_file = sandbox.directory / "secret"
    if has_secret:
        secret_file.write_text("s" * 32)
    process = sandbox.process(role, secret_file=secret_file).start()
    eventually(lambda: process.log, "a word about the wait")
    process.stop()
    assert secret_file.exists() == has_secret


def test_actors_may_come_back_on_other_ports(sandbox):
    deployment = Split(sandbox, cache_mb=0, range_size=5).start()
    api = deployment.api
    links = [api.create() for _ in range(10)]
    first, second = deployment.shards
    for process in first, second, deployment.allocator:
        process.stop()
    # Each shard is now where the gateway last saw the other.
    first.settings["bind"], second.settings["bind"] = second.endpoint, first.endpoint
    deployment.allocator.settings["bind"] = sandbox.endpoint()
    deployment.start(wait=False)

    def all_lead():
        statuses = {api.visit(link["short_code"]).status for link in links}
        if 404 in statuses:
            pytest.fail("a link was denied")
        return statuses == {302}

    eventually(all_lead)
    deployment.wait_ready()
    for link in links + [api.create() for _ in range(15)]:
        assert_leads(api, link)


def test_serves_subdirectories_go_to_the_role_commands_and_back(sandbox):
    serve = Serve(sandbox, base_url="https://sho.rt").start()
    links = [serve.api.create() for _ in range(10)]
    serve.stop()

    split = Split(sandbox, secret_file=serve.secret_file, admin_key_file=serve.admin_key_file)
    names = ["directory", "allocator", "analytics", "shard-1", "shard-2", "gateway"]
    for process, name in zip(split.processes, names, strict=True):
        process.settings["data"] = serve.home.data / name
    links += [split.start().api.create() for _ in range(10)]
    for link in links:
        assert_leads(split.api, link)
    split.stop()

    serve.start()
    for link in links:
        assert_leads(serve.api, link)


def test_one_shard_moves_out_of_serve(sandbox):
    deployment = Serve(sandbox, exposed=True).start()
    links = [deployment.api.create() for _ in range(20)]
    deployment.stop()
    shard = deployment.add("shard")
    (deployment.home.data / "shard-2").rename(shard.data)
    deployment.start()
    for link in links:
        eventually(lambda: assert_leads(deployment.api, link))


def test_a_gateway_joins_serve_and_inherits_its_base_url_unless_given_one(sandbox):
    deployment = Serve(sandbox, exposed=True, base_url="https://sho.rt").start()
    heir = deployment.api_at(deployment.add_gateway(base_url=None))
    other = deployment.api_at(deployment.add_gateway(base_url="https://other.example"))
    link = heir.create()
    code = link["short_code"]
    assert link["short_url"] == f"https://sho.rt/{code}"
    assert other.link(code).json["short_url"] == f"https://other.example/{code}"
    assert_leads(deployment.api, link)


def test_the_shard_count_matters_only_at_the_first_start(sandbox):
    deployment = Serve(sandbox, shards=3).start()
    links = [deployment.api.create() for _ in range(20)]
    deployment.home.restart(shards=None)
    for link in links:
        assert_leads(deployment.wait_ready().api, link)


def test_a_shard_that_joins_later_disturbs_nothing(deploy):
    deployment = deploy(shards=1, exposed=True, cache_mb=0)
    api = deployment.api
    links = [api.create() for _ in range(10)]
    deployment.add("shard").start()
    with deployment.wire() as directory:
        eventually(lambda: len(directory.cluster().members(ROLE_SHARD)) == 2, "it to join")
    for link in links + [api.create() for _ in range(10)]:
        assert_leads(api, link)


def test_a_wiped_shard_never_says_not_found_for_the_links_it_had(sandbox):
    deployment = Split(sandbox, shards=1, cache_mb=0).start()
    api, [shard] = deployment.api, deployment.shards
    code = api.create()["short_code"]
    shard.stop()
    shutil.rmtree(shard.data)
    assert "this is not its data" in shard.refusal()
    with deployment.wire() as directory:
        assert len(directory.cluster().members(ROLE_SHARD)) == 1
    throughout(1, lambda: api.visit(code).status == 503)


@pytest.mark.parametrize("role", ["allocator", "analytics"])
def test_a_wiped_actor_is_refused_until_the_operator_says_that_it_is_lost(deploy, role):
    deployment = deploy(shards=1, range_size=5)
    links = [deployment.api.create() for _ in range(12)]
    holder = getattr(deployment, role, deployment.home)
    holder.stop()
    data = holder.data / role if holder.command == "serve" else holder.data
    shutil.rmtree(data)
    data.mkdir()
    assert "--replace-lost" in holder.refusal()

    holder.start(replace_lost="on")
    api = deployment.wait_ready().api
    links += [api.create() for _ in range(20)]
    assert len({link["short_code"] for link in links}) == len(links)
    for link in links:
        assert_leads(api, link)
