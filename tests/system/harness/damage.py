"""Damaging one file of a prepared data directory, and judging what a start and `check` make of it.

    cd tests/system && python3 -m harness.damage CASES [SEED [JOBS]]

runs many such cases on $SHORTWIRE_BINARY, and prints how they ended. One that would change
nothing is skipped.
"""
import collections
import hashlib
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .abuse import revoke
from .accounts import json_of, list_all, make_key, make_tenant, revoke_key
from .api import Api
from .deployment import Serve
from .openapi import Drift
from .polling import WAIT_LIMIT_S, eventually
from .process import BINARY, clean_environment
from .sandbox import Sandbox

# Small pools of threads make a start cheap.
SETTINGS = {"workers": 16, "range_size": 10, "limit_misses": 0, "limit_failed_auth": 0,
            "limit_address_creates": 0}
ROLES = ["directory", "allocator", "analytics", "shard-1", "shard-2"]
WAYS = ["flip", "cut", "delete", "older"]
STOPS = ["stop", "kill"]
DATABASE_FILES = ["db/*.log", "db/*.sst", "db/MANIFEST-*", "db/CURRENT", "db/OPTIONS-*",
                  "db/IDENTITY", "db/SYNCED", "identity"]
FILES = [f"{role}/{name}" for role in ROLES for name in DATABASE_FILES] + [
    "synced/*", "gateway/identity", "admin.key", "cluster.secret"]
FOLDERS = [*ROLES, *(f"{role}/db" for role in ROLES), "gateway"]


@dataclass
class Facts:
    """What the deployment has acknowledged."""
    links: dict = field(default_factory=dict)
    deleted: list = field(default_factory=list)
    revoked: list = field(default_factory=list)
    revoked_keys: list = field(default_factory=list)
    keys: list = field(default_factory=list)
    spare_key: dict = None


def add_facts(api, facts):
    tenant = make_tenant(api)
    facts.keys.append(tenant.api.key)
    with api.kept_alive() as client:
        for number in range(12):
            alias = {"custom_alias": f"alias-{len(facts.keys)}-{number}"} if number % 2 else {}
            # Long enough for tables and logs of several blocks.
            link = client.create(f"https://example.com/{random.randbytes(400).hex()}", **alias)
            facts.links[link["short_code"]] = link["long_url"]
            assert client.visit(link["short_code"]).status == 302
        oldest = list(facts.links)
        for code in oldest[1], oldest[-1]:
            assert client.delete(code).status == 204
            facts.deleted.append(code)
            del facts.links[code]
        revoke(client, code=oldest[0])
        facts.revoked.append(oldest[0])
        del facts.links[oldest[0]]
        # A key of the round before, so that its making and its revocation can be lost apart.
        key = facts.spare_key or make_key(client, tenant_id=tenant.id)
        facts.spare_key = make_key(client, tenant_id=tenant.id)
        revoke_key(client, key["key_id"])
        facts.revoked_keys.append(key["key"])
    eventually(lambda: all(each["expires_from_set_at"] for each in list_all(api, "revocations")),
               "the revocations to reach their links")


class Prepared:
    """A directory of serve with tables and logs, as a stop and as a kill leave it, and two older
    copies: one from the same run, and one from an earlier run."""

    def __init__(self, sandbox):
        self.facts, self.folder = Facts(), sandbox.directory
        serve = Serve(sandbox, **SETTINGS).start()
        add_facts(serve.api, self.facts)
        serve.restart()
        add_facts(serve.api, self.facts)
        self.older = [self._copy(serve, "earlier-run")]
        serve.restart()
        add_facts(serve.api, self.facts)
        self.older.append(self._copy(serve, "same-run"))
        add_facts(serve.api, self.facts)
        self._copy(serve, "kill")
        serve.stop()
        shutil.copytree(serve.home.data, self.folder / "stop")

    def _copy(self, serve, name):
        """The files of a paused process are what a kill would leave."""
        serve.home.pause()
        shutil.copytree(serve.home.data, self.folder / name)
        serve.home.resume()
        return self.folder / name


@dataclass(frozen=True)
class Case:
    pattern: str
    way: str
    stop: str
    seed: int

    def __str__(self):
        return f"{self.way} {self.pattern} after a {self.stop} (seed {self.seed})"


def cases(count, seed):
    """Every combination in turn. Logs, tables and manifests have more places to damage, so they
    come three times."""
    patterns = FILES + 2 * [each for each in FILES if "*" in each and "OPTIONS" not in each]
    kinds = [(pattern, way) for pattern in patterns for way in WAYS]
    kinds += [(folder, way) for folder in FOLDERS for way in ("delete", "older")]
    combinations = [(*kind, stop) for kind in kinds for stop in STOPS]
    chance = random.Random(seed)
    chance.shuffle(combinations)
    return [Case(*combinations[number % len(combinations)], chance.randrange(1 << 32))
            for number in range(count)]


def older_version(prepared, path, data, chance):
    """An earlier state of that path or, as RocksDB numbers its files anew, of one of its kind."""
    relative = path.relative_to(data)
    older = chance.choice(prepared.older)
    if (older / relative).exists() and path.suffix != ".sst":
        return older / relative
    kind = re.sub(r"\d{6}", "*", relative.name)
    others = [each for each in sorted((older / relative.parent).glob(kind))
              if each.name != path.name]
    return chance.choice(others) if others else None


def damage(prepared, case, data):
    """Returns the damaged path, or None if that would change nothing."""
    chance = random.Random(case.seed)
    paths = [each for each in sorted(data.glob(case.pattern))
             if each.is_dir() or each.stat().st_size]
    if not paths:
        return None
    path = chance.choice(paths)
    if path.is_dir():
        shutil.rmtree(path)
        if case.way == "older":
            shutil.copytree(chance.choice(prepared.older) / path.relative_to(data), path)
        return path
    content = bytearray(path.read_bytes())
    if case.way == "delete":
        path.unlink()
    elif case.way == "cut":
        path.write_bytes(content[:chance.randrange(len(content))])
    elif case.way == "flip":
        # The ends of a file have most of its structure.
        last = len(content) - 1
        near_end = max(last - chance.randrange(60), 0)
        place = near_end if chance.random() < 0.25 else chance.randint(0, last)
        content[place] ^= 1 << chance.randrange(8)
        path.write_bytes(content)
    else:
        older = older_version(prepared, path, data, chance)
        if not older or older.read_bytes() == content:
            return None
        shutil.copyfile(older, path)
    return path


def run(*arguments):
    return subprocess.run([BINARY, *map(str, arguments)], env=clean_environment(), text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          timeout=WAIT_LIMIT_S)


def start(process):
    """True once it is ready, False if it has exited, and None if it does neither."""
    process.start()
    deadline = time.monotonic() + WAIT_LIMIT_S / 2
    while process.running and time.monotonic() < deadline:
        if "msg=\"ready" in process.log:
            return True
        time.sleep(0.01)
    return None if process.running else False


def broken_promises(process, facts):
    """What a running process gets wrong, and how many answers were 503."""
    broken, statuses = [], []

    def expect(reply, status, what):
        statuses.append(reply.status)
        if reply.status not in (status, 503):
            broken.append(f"{what} answers {reply.status}")

    operator = Api(process.port, (process.data / "admin.key").read_text().strip())
    with operator.kept_alive() as api:
        for code, url in facts.links.items():
            reply = api.visit(code)
            expect(reply, 302, "an acknowledged link")
            if reply.status == 302 and reply.location != url:
                broken.append("a link leads elsewhere")
        for code in facts.revoked:
            expect(api.visit(code), 410, "a revoked link")
        for code in facts.deleted:
            expect(api.shorten("https://example.com/", custom_alias=code), 409,
                   "the claim of a retired code")
    for key in facts.revoked_keys:
        expect(operator.with_key(key).get("/api/v1/me"), 401, "a revoked key")
    for key in facts.keys:
        expect(operator.with_key(key).get("/api/v1/me"), 200, "a valid key")
    return sorted(set(broken)), statuses.count(503)


def fingerprint(path):
    """Of a file or a folder. The info log and the locks are not evidence."""
    files = [each for each in [path, *sorted(path.rglob("*"))]
             if each.is_file() and not each.name.lower().startswith(("log", "lock"))]
    return [(each.name, hashlib.md5(each.read_bytes()).digest()) for each in files]


def judge_refusal(process, path, evidence, checked):
    status = process.wait()
    cause = process.log.partition("shortwire: ")[2]
    faults = [] if status == 1 else [f"it dies with status {status}"]
    if path.name not in cause:
        faults.append("the refusal does not name the file")
    if not re.search("restore|repair|--secret-file|Delete the file", cause):
        faults.append("the refusal has no remedy")
    if fingerprint(path) != evidence:
        faults.append("the evidence was changed")
    # A missing secret may be kept elsewhere, so `check` only notes it.
    if path.name not in checked.stdout or not (checked.returncode or path.name == "cluster.secret"):
        faults.append("check does not agree")
    return faults


def judge_repair(process, facts):
    """A repair must leave data that `check` passes and that starts, and admit whatever is lost."""
    repaired = run("repair", "--data", process.data)
    if repaired.returncode:
        return [f"repair fails: {repaired.stdout}"]
    checked = run("check", "--data", process.data)
    if checked.returncode or not start(process):
        return [f"the repaired data is unusable: {checked.stdout} {process.log}"]
    broken, unavailable = broken_promises(process, facts)
    json_of(Api(process.port, (process.data / "admin.key").read_text().strip())
            .shorten("https://example.com/new"), 201)
    if unavailable or (broken and "MAY BE LOST" not in repaired.stdout):
        return [f"repair hides a loss: {broken} {unavailable} {repaired.stdout}"]
    return []


def judge(prepared, case, sandbox, repairs=True):
    """Returns how the case ended, and what was wrong with that."""
    data = sandbox.directory / "data"
    shutil.copytree(prepared.folder / case.stop, data)
    path = damage(prepared, case, data)
    if not path:
        return "skipped", []
    evidence = fingerprint(path)
    checked = run("check", "--data", data)
    faults = [] if checked.returncode in (0, 1) else [f"check dies with {checked.returncode}"]
    process = sandbox.process("serve", data=data, **SETTINGS)
    is_ready = start(process)
    if is_ready is None:
        outcome = "unready"
        if path.name not in process.log or not checked.returncode:
            faults.append("it stays unready in silence")
    elif not is_ready:
        outcome = "refused"
        faults += judge_refusal(process, path, evidence, checked)
    else:
        try:
            broken, unavailable = broken_promises(process, prepared.facts)
        except ConnectionError:
            broken, unavailable = ["it dies on a request"], 0
        except Drift as error:
            broken, unavailable = [f"an undocumented answer: {error}"], 0
        outcome = "503" if unavailable else "whole"
        faults += broken
        # `check` also reads blocks that no request here needs.
        if bool(unavailable) != bool(checked.returncode) and (unavailable or path.suffix != ".sst"):
            faults.append("check does not agree")
    if is_ready is not False:
        process.kill() if process.running else process.wait()
    if faults:
        faults.append(f"\n{path}\n{checked.stdout}{process.log[-1500:]}")
    elif repairs and checked.returncode and path.parent != data:
        faults += judge_repair(process, prepared.facts)
        if process.running:
            process.kill()
    return outcome, faults


def main(count, seed=1, jobs=2):
    repairs = "repair" in run("--help").stdout
    outcomes, kinds = collections.Counter(), collections.Counter()

    def judge_one(case):
        with tempfile.TemporaryDirectory() as own, Sandbox(Path(own)) as sandbox:
            return case, *judge(prepared, case, sandbox, repairs)

    with (tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder)) as home,
          ThreadPoolExecutor(jobs) as pool):
        prepared = Prepared(home)
        for case, outcome, faults in pool.map(judge_one, cases(count, seed)):
            outcomes["FAILED" if faults else outcome] += 1
            kinds.update(fault.partition(":")[0] for fault in faults if fault[0] != "\n")
            if faults:
                print(case, *faults, sep="; ", flush=True)
            if outcomes.total() % 100 == 0:
                print(dict(outcomes), flush=True)
    print(dict(outcomes), dict(kinds), sep="\n")
    return 1 if outcomes["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
