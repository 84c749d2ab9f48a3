"""Deployments with millions of links. Each link follows from its number, so no list is kept."""
import hashlib
import subprocess
from collections.abc import Sequence

from harness import BINARY, Serve
from harness.raw import exchange, head

from . import machine
from .imports import BASE62
from .load import require


class Links(Sequence):
    """(code, destination) of each. No two codes differ only in case, for the sake of nginx."""

    def __init__(self, count):
        self.size = count

    def __len__(self):
        return self.size

    def __getitem__(self, number):
        if number >= self.size:
            raise IndexError(number)
        scrambled = number * 48_431_716_939 % 36 ** 7
        noise = hashlib.sha256(b"%d" % number).digest()
        return ("".join([BASE62[scrambled // 36 ** place % 36] for place in range(7)]),
                f"https://www.example.com/articles/{number}/{noise[:5 + noise[-1] % 21].hex()}"
                "?utm_source=newsletter&utm_medium=email&utm_id=spring")


def held(api):
    # The harness's client would hold another build to this one's description of the API.
    reply = exchange(api.port, head("GET", "/api/v1/cluster", f"Authorization: Bearer {api.key}"))
    return sum(shard["links"] for shard in reply.json["shards"])


def fill(deployment, links):
    path, rows_a_file = deployment.sandbox.directory / "stock.csv", 1_000_000
    for first in range(0, len(links), rows_a_file):
        with open(path, "w") as file:
            file.write("short_code,long_url\n")
            file.writelines("%s,%s\n" % links[number]
                            for number in range(first, min(first + rows_a_file, len(links))))
        subprocess.run([deployment.home.binary, "import", path, "--data", deployment.home.data],
                       check=True, stdout=subprocess.DEVNULL)
    path.unlink()


def stocked(options, sandbox, links, binary=BINARY, **settings):
    """A `serve` that holds those links, running on the server's core."""
    deployment = Serve(sandbox, shards=1, **settings)
    deployment.home.binary = binary
    name = f"{len(links)}-links" + ("" if binary == BINARY else f"-of-{binary.name}")
    deployment.home.settings["data"] = (options.keep or sandbox.directory) / name
    with machine.on_cores(machine.CORES):
        deployment.start()
        if held(deployment.api) < len(links):
            fill(deployment, links)
    require(held(deployment.api) == len(links), f"{deployment.home.data} holds other links too")
    machine.cpu_seconds_once_idle(deployment.home.pid)
    deployment.stop()
    with machine.on_server_core():
        return deployment.start()
