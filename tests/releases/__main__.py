"""Records a release. One that has been released is never recorded again."""
import argparse
import json
import os
import tarfile
import tempfile
import time
from pathlib import Path

from harness import Sandbox
from harness.releases import FOLDER, any_like, send, serve_on, unpack

from .requests import reads, writes
from .stock import stock

# For the program, so that the first replay already shows whether a reply depends on the date.
CLOCK_SET_BACK = {"LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1", "FAKETIME": "-2y",
                  "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
PROSE = ("detail", "message")
PASSING = ("expires_from_set_at",)  # a restore sets it anew


def without_host_details(member):
    if Path(member.name).name.startswith("LOG"):  # RocksDB's own, with paths
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def common_part(one, other, name=None):
    """Keeps only the type of what differs between two runs, and of sentences for people."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: common_part(value, other[key], key) for key, value in one.items()
                if key not in PASSING}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [common_part(*pair) for pair in zip(one, other)]
    assert type(one) is type(other), f"{name} is {one!r} in one run and {other!r} in the other"
    return one if one == other and name not in PROSE else any_like(one)


def replies_to(requests, release):
    with tempfile.TemporaryDirectory() as directory, Sandbox(Path(directory)) as sandbox:
        unpack(release, sandbox)
        deployment = serve_on(sandbox, "serve").start()
        return [send(deployment, request) for request in requests]


def main():
    parser = argparse.ArgumentParser(prog="tests/releases/record", description=__doc__)
    parser.add_argument("name", help="such as 0.2.0")
    release = FOLDER / parser.parse_args().name
    release.mkdir()
    os.environ |= CLOCK_SET_BACK
    with tempfile.TemporaryDirectory() as directory, Sandbox(Path(directory)) as sandbox:
        names = stock(sandbox)
        with tarfile.open(release / "data.tar.xz", "w:xz") as archive:
            for part in "serve", "backups", "gateway":
                archive.add(sandbox.directory / part, part, filter=without_host_details)
    requests = reads(names) + writes(names)
    first = replies_to(requests, release)
    time.sleep(1)  # so that every time of day differs
    with open(release / "exchanges.ndjson", "w") as file:
        for index, replies in enumerate(zip(first, replies_to(requests, release))):
            print(json.dumps({"request": requests[index], "reply": common_part(*replies),
                              "reads_stored_data": index < len(reads(names))}), file=file)


main()
