"""`shortwire import` of a large file, under a steady stream of redirects."""
import subprocess
import time
from datetime import datetime, timedelta

from harness import BINARY, Serve

from . import load, machine, traffic
from .load import require, verdict

# The store's buffers and caches fill up early, and then level off.
IMPORT_S_A_MILLION, MEMORY_RATIO = 30, 1.25
PAUSE_MS, VISITED, GIVE_UP_S, SAMPLE = 12, 10_000, 300, 10_000
BASE62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def code_of(number):
    scrambled = number * 2_654_435_761 % 62 ** 6
    return "".join(BASE62[scrambled // 62 ** place % 62] for place in range(6))


def write_file(path, count):
    """In Shlink's layout. Returns some (code, destination), and the sum of the clicks."""
    sample = []
    with open(path, "w") as file:
        file.write("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n")
        for number, url in enumerate(traffic.destinations(count)):
            code, made = code_of(number), datetime(2020, 1, 1) + timedelta(minutes=number)
            file.write(f'{made.isoformat()}+02:00,,{code},https://old.example/{code},{url},'
                       f'"Spring, part {number}",campaign-{number % 50},{number % 1000}\n')
            if number % max(1, count // SAMPLE) == 0 or number == count - 1:
                sample.append((code, url))
    return sample, sum(number % 1000 for number in range(count))


def import_file(deployment, path, memory):
    """Returns the seconds that it took, and adds to `memory` meanwhile."""
    started = time.perf_counter()
    with subprocess.Popen([BINARY, "import", path, "--data", deployment.home.data],
                          stdout=subprocess.DEVNULL) as command:
        while command.poll() is None and time.perf_counter() - started < GIVE_UP_S:
            memory.append(machine.memory_mb(deployment.home.pid))
            time.sleep(0.05)
        command.kill()
    require(command.returncode == 0, f"the import exited with {command.returncode}")
    return time.perf_counter() - started


def run(options, sandbox):
    count, path = options.stored, sandbox.directory / "links.csv"
    sample, clicks = write_file(path, count)
    print(f"Import: {count:,} rows, {path.stat().st_size / 1e6:.0f} MB, into "
          f"--shards {options.shards}, with the server on both cores")
    with machine.on_cores(machine.CORES):
        deployment = Serve(sandbox, shards=options.shards).start()
    port = deployment.gateway.port
    visited = traffic.create_links(deployment.api, VISITED)
    traffic.visit_each(port, visited)
    visits = traffic.write_visits(sandbox.directory / "visits", visited)
    quiet = load.send_visits(port, visits, options.seconds, PAUSE_MS)

    seconds, memory = [], []
    busy = load.send_visits(port, visits, 2 * GIVE_UP_S, PAUSE_MS,
                            lambda: seconds.append(import_file(deployment, path, memory)))
    deployment.kill()
    peaks = [max(memory[part * len(memory) // 4:(part + 1) * len(memory) // 4] or memory)
             for part in range(4)]
    print(f"  {seconds[0]:.1f} s, {count / seconds[0]:,.0f} rows a second")
    print(f"  peak memory by quarter: {', '.join(f'{peak:.0f}' for peak in peaks)} MiB")
    for name, visitors in ("before", quiet), ("meanwhile", busy):
        print(f"  redirects {name}: {visitors.rate:,.0f} a second, "
              f"p99 {visitors.p99_us / 1000:.1f} ms")

    api = deployment.start().api
    held = sum(shard["links"] for shard in api.get("/api/v1/cluster").json["shards"])
    require(held == count + VISITED, f"{held} links are left after SIGKILL")
    imported = api.get("/api/v1/stats").json["imported_clicks"]
    require(imported == clicks, f"{imported} of {clicks} clicks were imported")
    traffic.visit_each(deployment.gateway.port, sample)
    return all([
        verdict(seconds[0] < IMPORT_S_A_MILLION * count / 1e6,
                f"a million rows in under {IMPORT_S_A_MILLION} s"),
        verdict(peaks[-1] <= MEMORY_RATIO * max(peaks[:2]),
                f"memory at the end within {MEMORY_RATIO} times the first half's"),
    ])
