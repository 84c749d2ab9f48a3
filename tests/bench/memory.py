"""A million links imported, visited, searched and exported, all within --memory-mb."""
import contextlib
import csv
import itertools
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness import BINARY, Serve, eventually
from harness.accounts import list_all
from harness.raw import RawConnection, head

from . import imports, machine, stock, traffic
from .load import CONNECTIONS, require, verdict

STALLED_EXPORTS, SEARCHES, PIPELINED, CROWD = 16, 4, 16, 32


def visit_all(port, count):
    """Visits each link once, as a browser. Requests are pipelined, so that Python keeps up."""
    headers = "\r\n".join([f"User-Agent: {traffic.USER_AGENTS[0].format(130, 6000)}",
                           *traffic.BROWSER_HEADERS[:2]])
    links = zip(map(imports.code_of, range(count)), traffic.destinations(count))
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
                   for _ in range(CONNECTIONS)]
        while any(turns := [list(itertools.islice(links, PIPELINED)) for _ in sockets]):
            for each, turn in zip(sockets, turns):
                each.sendall("".join(traffic.request("GET", f"/{code}", headers)
                                     for code, _ in turn).encode())
            for each, turn in zip(sockets, turns):
                replies = ""
                while replies.count("\r\n\r\n") < len(turn):
                    more = each.recv(1 << 16).decode()
                    require(more, "the server closed a connection")
                    replies += more
                for (code, url), reply in zip(turn, replies.split("\r\n\r\n")):
                    require(reply.startswith("HTTP/1.1 302") and f"Location: {url}\r" in reply,
                            f"/{code} answered {reply!r}")


def search(api, count):
    def find(number):
        return list_all(api, "links", q=f"/articles/{number}/")

    with ThreadPoolExecutor(SEARCHES) as pool:
        found = list(pool.map(find, range(0, count, -(-count // SEARCHES))))
    require(all(len(links) == 1 for links in found), "a search did not find its one link")
    require(api.get("/api/v1/stats/links").json["links"], "no link is ranked")


def stall_exports(deployment, count):
    """Opens exports that nobody reads, and waits until the server can send no more of them."""
    api, request = deployment.api, head("GET", "/api/v1/exports?format=ndjson",
                                        f"Authorization: Bearer {deployment.admin_key}")
    with contextlib.ExitStack() as stack:
        for _ in range(STALLED_EXPORTS):
            export = stack.enter_context(RawConnection(api.port)).send(request)
            require(export.reply(with_body=False).status == 200, "an export was refused")
        machine.cpu_seconds_once_idle(deployment.home.pid)
        search(api, count)
        streams = api.metrics().total("streams")
        require(streams == STALLED_EXPORTS, f"only {streams:.0f} exports are still stalled")
    eventually(lambda: api.metrics().total("streams") == 0, "the exports to end")


def export_all(deployment, path, count, imported_clicks):
    subprocess.run([BINARY, "export", "--format", "csv", "--output", path, "--data",
                    deployment.home.data], check=True, stdout=subprocess.DEVNULL)
    with open(path, encoding="utf-8-sig", newline="") as file:
        clicks = [int(row["clicks"]) for row in csv.DictReader(file)]
    require(len(clicks) == count, f"{len(clicks)} of {count} links were exported")
    require(sum(clicks) == imported_clicks + count, "the exported clicks are not one a visit")


def crowd_in(api):
    """Many callers at once each make and list 1,000 links, and make one with a password."""
    links = [{"long_url": url} for url in traffic.destinations(1000)]

    def call(_):
        results = api.post("/api/v1/shorten/bulk", json={"links": links}).json.get("results", [])
        require(sum("short_code" in each for each in results) == 1000, "links were not made")
        require(api.get("/api/v1/links", query={"limit": 1000}).status == 200, "a list failed")
        api.create(password="open sesame")

    with ThreadPoolExecutor(CROWD) as pool:
        list(pool.map(call, range(CROWD)))


def run(options, sandbox):
    count, budget, path = options.stored, options.memory_mb, sandbox.directory / "links.csv"
    _, imported_clicks = imports.write_file(path, count)
    print(f"Memory: {count:,} links on --shards {options.shards} with --memory-mb {budget}, "
          "with the server on both cores")
    with machine.on_cores(machine.CORES):
        # Stalled exports would otherwise be cut off after 10 s.
        deployment = Serve(sandbox, shards=options.shards, memory_mb=budget,
                           http_timeout_ms=120_000).start()
    api, pid = deployment.api, deployment.home.pid

    @contextlib.contextmanager
    def step(name):
        started = time.perf_counter()
        yield
        print(f"  {name:34}{time.perf_counter() - started:6.1f} s; "
              f"{machine.memory_mb(pid, 'VmRSS'):4.0f} MiB resident afterwards, "
              f"{machine.memory_mb(pid, 'VmHWM'):4.0f} at the peak so far")

    with step("import"):
        imports.import_file(deployment, path, [])
        require(stock.held(api) == count, "not every link was imported")
    with step("a visit to each link"):
        visit_all(api.port, count)
        eventually(lambda: api.metrics().total("clicks_stored_total") == count, "every click")
    with step(f"{SEARCHES} searches at once, and a ranking"):
        search(api, count)
    with step(f"the same with {STALLED_EXPORTS} stalled exports"):
        stall_exports(deployment, count)
    with step("a whole export"):
        export_all(deployment, sandbox.directory / "export.csv", count, imported_clicks)
    with step(f"{CROWD} callers with large requests"):
        crowd_in(api)
    return verdict(machine.memory_mb(pid, "VmHWM") < budget, f"always under {budget} MiB")
