"""One link a request, each synced before its reply, and the disk that those links take."""
import shutil

from harness import BINARY

from . import load, machine, nginx, stock, traffic
from .load import require, verdict
from .redirects import run_nginx

AT_LEAST, BYTES_A_LINK = 0.15, 500


def disk_bytes(directory):
    return sum(path.stat().st_blocks * 512 for path in directory.rglob("*"))


def run_shortwire(deployment, seconds, runs):
    api, pid = deployment.api, deployment.home.pid
    links_before, cpu_before = stock.held(api), machine.cpu_seconds_once_idle(pid)
    result = load.send_visits(deployment.gateway.port, deployment.admin_key_file, seconds,
                              script="creates.lua")
    result.cpu_seconds = machine.cpu_seconds_once_idle(pid) - cpu_before
    made = stock.held(api) - links_before
    # wrk does not wait for the last reply on each connection.
    require(result.replies <= made <= result.sent, f"{made} links were made for {result}")
    runs.append(made)
    return result


def on_a_copy(options, sandbox, links, binary=BINARY):
    """(a `serve` that holds those links and may add more, the bytes that they take)"""
    deployment = stock.stocked(options, sandbox, links, binary)
    deployment.stop()
    data = shutil.copytree(deployment.home.data, sandbox.directory / f"{deployment.home.name}-copy")
    deployment.home.settings["data"] = data
    size = disk_bytes(data)
    with machine.on_server_core():
        return deployment.start(), size


def against_other_build(options, sandbox, links):
    ours, other = (on_a_copy(options, sandbox, links, each)[0]
                   for each in (BINARY, options.against))
    return load.keeps_up(options, lambda: run_shortwire(ours, options.seconds, []),
                         lambda: run_shortwire(other, options.seconds, []))


def run(options, sandbox):
    links, made = stock.Links(options.stored), []
    print(f"Creates: on top of {len(links):,} links, {load.CONNECTIONS} connections, "
          f"{options.pairs} pairs of {options.seconds} s against nginx's redirects")
    deployment, bytes_before = on_a_copy(options, sandbox, links)
    data = deployment.home.data
    visits = traffic.write_visits(sandbox.directory / "visits", links)
    port, pid = nginx.start(sandbox, links)
    ratio = load.compare(options.pairs,
                         lambda: run_shortwire(deployment, options.seconds, made),
                         lambda: run_nginx(port, pid, visits, options.seconds))
    deployment.kill()
    size, count = disk_bytes(data), len(links) + sum(made)
    held = stock.held(deployment.start().api)
    require(held == count, f"{held} of {count} links are left after SIGKILL")
    added = (size - bytes_before) / sum(made)
    print(f"  disk: {size / count:.0f} bytes for each of all {count:,} links, and it grew by "
          f"{added:.0f} for each new one")
    return all([verdict(ratio >= AT_LEAST, f"a median ratio of at least {AT_LEAST}"),
                verdict(size / count < BYTES_A_LINK, f"under {BYTES_A_LINK} bytes a link"),
                not options.against or against_other_build(options, sandbox, links)])
