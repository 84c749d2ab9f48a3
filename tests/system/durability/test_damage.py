"""Damaged files. SHORTWIRE_DAMAGE_CASES sets the size of the seeded sample; harness/damage.py runs
it in full."""
import os
import shutil

import pytest

from harness import Sandbox, Serve, Split, assert_leads, assert_problem, eventually
from harness.backups import flip_a_byte, largest
from harness.damage import (SETTINGS, Facts, Prepared, broken_promises, cases, fingerprint, judge,
                            run)
from harness.limited import press
from harness.links import stats_with

pytestmark = pytest.mark.xdist_group("damage")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("prepared")) as sandbox:
        yield Prepared(sandbox)


@pytest.fixture
def serve(prepared, sandbox):
    """Not yet started, on what a kill left."""
    deployment = Serve(sandbox, **SETTINGS)
    shutil.copytree(prepared.folder / "kill", deployment.home.data)
    return deployment


def log_of(serve, role="shard-1"):
    return largest((serve.home.data / role / "db").glob("*.log"))


def repair(data, *flags, status=0):
    result = run("repair", "--data", data, *flags)
    assert result.returncode == status, result.stdout
    assert status or run("check", "--data", data).returncode == 0
    return result.stdout


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("case", cases(int(os.environ.get("SHORTWIRE_DAMAGE_CASES", 12)), seed=1),
                         ids=str)
def test_damage_is_never_silent(prepared, sandbox, case):
    assert judge(prepared, case, sandbox)[1] == []


@pytest.mark.parametrize("role", ["shard-1", "directory"])
@pytest.mark.parametrize("damage", [flip_a_byte, cut_in_half, os.unlink])
def test_a_damaged_log_is_refused_and_left_alone(serve, role, damage):
    log = log_of(serve, role)
    damage(log)
    before = fingerprint(log.parent)
    assert str(log) in serve.home.refusal() and "shortwire repair" in serve.home.log
    assert fingerprint(log.parent) == before


def test_a_missing_or_older_shard_is_named(prepared, serve):
    shard = serve.home.data / "shard-2"
    shutil.rmtree(shard)
    assert f"{shard} is missing" in serve.home.refusal()
    assert f"{shard} is missing" in run("check", "--data", serve.home.data).stdout
    shutil.copytree(prepared.older[0] / "shard-2", shard)
    assert f"{shard}/db is an older copy" in serve.home.refusal()


def test_a_damaged_block_answers_503(sandbox):
    # In the prepared directory, a block may by chance hold only links that were changed later.
    serve = Serve(sandbox, shards=1, **SETTINGS).start()
    links = [serve.api.create(f"https://example.com/{os.urandom(400).hex()}") for _ in range(20)]
    facts = Facts({link["short_code"]: link["long_url"] for link in links})
    serve.restart()
    serve.stop()
    flip_a_byte(min((serve.home.data / "shard-1/db").glob("*.sst")))
    broken, unavailable = broken_promises(serve.start().home, facts)
    assert not broken and unavailable
    assert serve.api.metrics().total("store_damaged") == 1


@pytest.mark.parametrize("tail", [b"\x01\x02\x03", bytes(5000), b"crc?\x05\x00\x01abcde"],
                         ids=["header", "zeros", "checksum"])
def test_an_unfinished_last_write_opens_by_itself(prepared, serve, tail):
    with log_of(serve).open("ab") as log:
        log.write(tail)
    assert run("check", "--data", serve.home.data).returncode == 0
    assert broken_promises(serve.start().home, prepared.facts) == ([], 0)
    assert "unfinished write" in serve.home.log


def test_repair_takes_a_lost_table_from_the_change_log(prepared, serve):
    for role in "shard-1", "directory":
        # The first table of each is one of records.
        min((serve.home.data / role / "db").glob("*.sst")).unlink()
    (serve.home.data / "shard-2" / "identity").write_text("format = 1\n")
    assert repair(serve.home.data).count("No record is lost") == 2
    assert list((serve.home.data / "shard-1").glob("db.damaged-*/*.log"))
    assert broken_promises(serve.start().home, prepared.facts) == ([], 0)
    assert "in use" in repair(serve.home.data, status=1)
    serve.stop()
    assert "Nothing needs repair" in repair(serve.home.data)


def test_repair_saves_the_writes_after_a_damaged_one(sandbox):
    serve = Serve(sandbox, shards=1, **SETTINGS).start()
    links = [serve.api.create() for _ in range(30)]
    serve.stop()
    log = log_of(serve)
    log.write_bytes(log.read_bytes().replace(links[3]["long_url"].encode(), b"x" * len(
        links[3]["long_url"]), 1))
    assert "MAY BE LOST" in repair(serve.home.data)
    api = serve.start().api
    for link in links[:3] + links[4:] + [api.create()]:
        assert_leads(api, link)
    assert_problem(api.shorten("https://example.com/", custom_alias=links[3]["short_code"]), 409)


def test_repair_retires_the_codes_that_only_an_index_names(sandbox):
    serve = Serve(sandbox, shards=1, **SETTINGS).start()
    serve.api.create(custom_alias="Printed")
    serve.restart().stop()
    records, _, change_log, *_ = sorted((serve.home.data / "shard-1/db").glob("*.sst"))
    records.unlink(), change_log.unlink()
    assert "/Printed: the link is lost, and its code is retired" in repair(serve.home.data)
    api = serve.start().api
    assert_problem(api.shorten("https://example.com/", custom_alias="printed"), 409,
                   "alias_retired")


def test_a_directory_that_lost_everything_takes_its_map_from_the_shards(prepared, serve):
    directory = serve.home.data / "directory"
    cut_in_half(log_of(serve, "directory"))
    assert "--slots-unchanged" in repair(directory, status=1)
    shutil.rmtree(directory)
    directory.mkdir()
    assert "REVOKED KEYS MAY WORK AGAIN" in repair(serve.home.data)
    assert broken_promises(serve.start().home, prepared.facts) == (["a valid key answers 401"], 0)


def test_repair_does_not_give_a_limited_link_its_lost_clicks_back(sandbox):
    serve = Serve(sandbox, shards=1, **SETTINGS).start()
    link = serve.api.create(max_clicks=5)
    assert press(serve.api, link).status == 303
    size = log_of(serve).stat().st_size
    assert [press(serve.api, link).status for _ in range(2)] == [303, 303]
    stats_with(serve.api, link, 3)
    serve.kill()
    os.truncate(log_of(serve), size)
    assert "MAY BE LOST" in repair(serve.home.data)
    api = serve.start().api
    assert [press(api, link).status for _ in range(3)] == [303, 303, 410]


def test_a_gateway_drops_its_cache_of_a_repaired_shard(sandbox):
    deployment = Split(sandbox, shards=1).start()
    api, [shard] = deployment.api, deployment.shards
    kept = api.create()
    log = largest(shard.data.glob("db/*.log"))
    size = log.stat().st_size
    lost = api.create()
    assert_leads(api, lost)
    shard.kill()
    os.truncate(log, size)
    assert "Its last 1 changes" in repair(shard.data)
    shard.start()
    eventually(lambda: api.visit(lost["short_code"]).status == 404, "the cache to be dropped")
    assert_leads(api, kept)


def test_the_scrub_finds_a_block_that_nobody_reads(serve):
    serve.home.settings["scrub_every_s"] = 1
    api = serve.start().api
    eventually(lambda: all(api.metrics().values("store_scrub_passes_total")), "a pass")
    assert api.metrics().total("store_damaged") == 0
    table = largest(serve.home.data.glob("shard-1/db/*.sst"))
    flip_a_byte(table)
    eventually(lambda: api.metrics().total("store_damaged") == 1, "the scrub to find it")
    assert f"the scrub found that {table} is damaged" in serve.home.log


def test_the_scrub_saves_what_a_damaged_log_held(sandbox):
    serve = Serve(sandbox, shards=1, scrub_every_s=1, **SETTINGS).start()
    links = [serve.api.create() for _ in range(5)]
    log = log_of(serve)
    with log.open("r+b") as file:
        file.write(b"rot")
    eventually(lambda: not log.exists(), "the log to be flushed")
    assert log.with_suffix(".log.damaged").read_bytes().startswith(b"rot")
    serve.kill()
    for link in links:
        assert_leads(serve.start().api, link)
