"""What three replicas cost, and how a primary's death shows to visitors and writers."""
import signal
import statistics
import time

from harness import Sandbox, Serve
from harness.etcd import Etcd
from harness.machines import Loopback
from harness.replicas import Hosts

from . import load, machine, traffic
from .load import require, spread, verdict

RESUME_S, LEAST_RATIO = 4, 1 / 3
LINKS, PAUSE_MS, DEATHS = 20_000, 30, 3
UNLIMITED = {"shards": 1, "limit_address_creates": 0, "limit_key_creates": 0,
             "limit_tenant_creates": 0}


def create_rate(deployment, process, seconds):
    for each in deployment.processes:
        machine.cpu_seconds_once_idle(each.pid)
    return load.send_visits(process.port, deployment.admin_key_file, seconds,
                            script="creates.lua").rate


def compare_creates(options, lone, hosts):
    rates = [(create_rate(lone, lone.home, options.seconds),
              create_rate(hosts, hosts.primary("shard", "main-1"), options.seconds))
             for _ in range(options.pairs)]
    ratios = [replicated / alone for alone, replicated in rates]
    print(f"  creates a second, alone   {spread([each[0] for each in rates], 0)}")
    print(f"  with three replicas       {spread([each[1] for each in rates], 0)}")
    print(f"  ratio, by pair            {spread(ratios, 2)}")
    return verdict(statistics.median(ratios) >= LEAST_RATIO, "a third of the create rate is kept")


def lose_primary(hosts, api, visits, number):
    """(seconds until a write succeeds, the visits meanwhile). Any failed visit ends the run."""
    victim, resumed_s = hosts.primary("shard", "main-1"), []

    def die():
        time.sleep(0.5)
        victim.signal(number)
        died_at = time.monotonic()
        while api.shorten("https://example.com/").status != 201:
            require(time.monotonic() - died_at < 30, "writes did not resume")
        resumed_s.append(time.monotonic() - died_at)
        time.sleep(0.5)

    run = load.send_visits(api.port, visits, 60, PAUSE_MS, die)
    if number == signal.SIGSTOP:
        victim.signal(signal.SIGKILL)
    victim.wait()
    victim.start()
    hosts.wait_whole()
    return resumed_s[0], run


def measure_failovers(hosts):
    # Without a cache, every visit needs the shard.
    api = hosts.api_at(hosts.add_gateway(cache_mb=0))
    visits = traffic.write_visits(hosts.sandbox.directory / "visits",
                                  traffic.create_links(api, LINKS))
    longest_s = 0
    for number in signal.SIGKILL, signal.SIGSTOP:
        times, runs = zip(*(lose_primary(hosts, api, visits, number) for _ in range(DEATHS)))
        print(f"  after {number.name}, writes resume in {spread(times, 2)} s; all "
              f"{sum(run.replies for run in runs):,} redirects succeed, p99 "
              f"{spread([run.p99_us / 1000 for run in runs], 0)} ms")
        longest_s = max(longest_s, *times)
    return verdict(longest_s <= RESUME_S, f"writes resume within {RESUME_S} s")


def run(options, sandbox):
    print("Failover: three serve and three etcd, on both cores")
    (sandbox.directory / "lone").mkdir()
    with machine.on_cores(machine.CORES):
        hosts = Hosts(sandbox, Etcd(sandbox, [Loopback(sandbox)] * 3), **UNLIMITED).grow()
        resumes = measure_failovers(hosts)
        with Sandbox(sandbox.directory / "lone") as apart:
            lone = Serve(apart, **UNLIMITED).start()
            traffic.create_links(lone.api, LINKS)
            return compare_creates(options, lone, hosts) and resumes
