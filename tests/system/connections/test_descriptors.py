"""Limits on open files: too low a one is named at the start, and running out aborts nothing."""
import resource

from harness import Serve, assert_leads, eventually
from harness.moves import settled

LOW = 12  # below what any process has open


def limited(deployment, limits):
    deployment.home.wrapper = ["prlimit", f"--nofile={limits}"]
    return deployment


def test_a_low_soft_limit_is_raised(sandbox):
    deployment = limited(Serve(sandbox, shards=4), "64:").start()
    assert_leads(deployment.api, deployment.api.create())


def test_a_hard_limit_that_is_too_low_is_named_before_any_data_is_made(sandbox):
    home = limited(Serve(sandbox, shards=64), "1024").home
    cause = home.refusal(2)
    assert "limit on open files is 1024" in cause and "ulimit -n" in cause
    assert not list(home.data.glob("*/identity"))


def test_the_limit_that_the_refusal_asks_for_is_enough(sandbox):
    deployment = limited(Serve(sandbox, shards=24, exposed=True), "32")
    needed = deployment.home.refusal(2).partition(" needs ")[2].split()[0]
    api = limited(deployment, needed).start().api
    assert_leads(api, api.create())


def test_a_process_that_runs_out_goes_on_and_recovers(sandbox):
    deployment = Serve(sandbox, shards=1, gateways=2, limit_misses=0).start()
    api, gateway = deployment.api, deployment.gateways[1]
    links = [api.create() for _ in range(20)]
    usual = resource.prlimit(deployment.home.pid, resource.RLIMIT_NOFILE)
    shard = deployment.add("shard")

    # A new shard needs a thread and sockets in each gateway.
    resource.prlimit(gateway.pid, resource.RLIMIT_NOFILE, (LOW, usual[1]))
    shard.start()
    eventually(lambda: sandbox.check() or "out of file descriptors" in gateway.log,
               "the gateway to name the limit")
    assert f"limit on open files is {LOW}" in gateway.log
    settled(api, 2)
    resource.prlimit(gateway.pid, resource.RLIMIT_NOFILE, usual)
    other = deployment.api_at(gateway)
    eventually(lambda: all(assert_leads(other, link) for link in links), "the gateway to recover")

    # A restarted shard makes the directory's process open its sockets again.
    resource.prlimit(deployment.home.pid, resource.RLIMIT_NOFILE, (LOW, usual[1]))
    shard.restart()
    eventually(lambda: sandbox.check() or "out of file descriptors" in deployment.home.log,
               "serve to name the limit")
    resource.prlimit(deployment.home.pid, resource.RLIMIT_NOFILE, usual)
    eventually(lambda: all(assert_leads(api, link) for link in links), "serve to recover")
    assert_leads(api, api.create())
