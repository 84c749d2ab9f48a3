"""What `check` finds, and what `backup` and `restore` refuse."""
import re
import shutil

import pytest

from harness import Sandbox, Serve, assert_leads, unique
from harness.accounts import json_of, make_tenant
from harness.backups import back_up, flip_a_byte, largest, restored
from harness.cli import Cli
from harness.links import create_all, edit, rule


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A stopped deployment with every kind of record, and one backup of it."""
    with Sandbox(tmp_path_factory.mktemp("original")) as sandbox:
        deployment = Serve(sandbox, shards=1, data=sandbox.directory / "data").start()
        tenant = make_tenant(deployment.api)
        api = tenant.api
        links = create_all(api, [{"tags": ["a"], "expiry": "2099-01-01"}] * 50)
        api.create(custom_alias="Sale", domain=tenant.add_domain(),
                   headers={"Idempotency-Key": unique()})
        edit(api, links[1], tags=["b"], rules=[rule("os", "ios", "https://example.com/ios")])
        assert api.delete(links[2]["short_code"]).status == 204
        for day in "2001-05-01", "2024-05-01":
            json_of(deployment.api.post("/api/v1/clicks", json={
                "event_id": unique(), "tenant_id": tenant.id, "code": links[0]["short_code"],
                "occurred_at": f"{day}T10:00:00Z", "traffic_class": "human"}))
        assert_leads(api, links[0])
        back_up(deployment)
        deployment.stop()
        yield sandbox.directory


@pytest.fixture
def cli(original, sandbox):
    """In a directory with its own copies, `data` and `backups`."""
    for name in "data", "backups":
        shutil.copytree(original / name, sandbox.directory / name)
    return Cli(sandbox.directory)


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_sound_data_passes_and_is_left_as_it_was(cli):
    before = contents(cli.directory)
    for flags, stores in ([], 4), (["--data", "data/shard-1"], 1), (["--data", "backups"], 4):
        report = cli.run("check", *flags).stdout
        assert report.count(": sound") == stores and "does not know" not in report
    assert contents(cli.directory) == before


@pytest.mark.parametrize("damage", [flip_a_byte, lambda path: path.unlink()], ids=["bit", "gone"])
def test_check_names_a_damaged_table(cli, damage):
    table = largest((cli.directory / "data/shard-1/db").glob("*.sst"))
    damage(table)
    report = cli.run("check", status=1).stdout
    assert "shard-1: 1 fault" in report and table.stem in report and "restore a backup" in report
    assert report.count(": sound") == 3


def test_check_refuses_what_it_cannot_judge(cli, sandbox):
    assert "neither a data directory" in cli.run("check", "--data", "data/shard-1/db",
                                                 status=1).stderr
    Serve(sandbox, data=cli.directory / "data").start()
    assert "is in use" in cli.run("check", status=1).stderr


@pytest.mark.parametrize("pattern", ["files/*.sst-*", "backup-1"])
def test_a_damaged_backup_is_found_and_not_restored(cli, pattern):
    file = largest((cli.directory / "backups").glob(pattern))
    flip_a_byte(file)
    cause = f"{file.name} does not match its checksum"
    assert cause in cli.run("check", "--data", "backups", status=1).stdout
    assert cause in cli.run("restore", "backups", "--data", "new", status=1).stderr
    assert not list(cli.directory.glob("new/*"))


def test_the_next_backup_mends_a_damaged_copy(cli, sandbox):
    """A table that was compacted away meanwhile cannot be mended, so every table is damaged."""
    tables = {path: path.read_bytes() for path in cli.directory.glob("backups/files/*.sst-*")}
    for path in tables:
        flip_a_byte(path)
    back_up(Serve(sandbox, data=cli.directory / "data").start())
    left = [path.name for path, content in tables.items() if path.read_bytes() != content]
    assert len(left) < len(tables)
    report = cli.run("check", "--data", "backups", status=1 if left else 0).stdout
    whole = re.findall(r"^backup (\d).*its files are whole", report, re.M)
    assert whole == (["2"] if left else ["1", "2"])


def test_a_backup_of_damaged_data_fails_and_removes_no_good_one(cli, sandbox):
    deployment = Serve(sandbox, data=cli.directory / "data").start()
    flip_a_byte(largest((cli.directory / "data/shard-1/db").glob("*.sst")))
    assert "own data has the faults" in back_up(deployment, "--keep", 1, status=1).stderr
    assert "--despite-faults" in cli.run("restore", "backups", "--data", "new", status=1).stderr
    api = restored(sandbox, "--number", 1).api
    assert json_of(api.get("/api/v1/cluster"))["shards"][0]["links"] == 50


def test_a_restore_says_what_is_lost(cli):
    report = cli.run("restore", "backups", "--data", "new").stdout
    assert "everything up to 20" in report and "after its last backup is lost" in report
    cli.run("check", "--data", "new")


@pytest.mark.parametrize("words, status, cause", [
    (["backups", "--data", "data"], 1, "is not empty"),
    (["backups"], 2, "--data must name"),
    (["backups", "--data", "new", "--number", 7], 1, "has no backup 7"),
    (["data", "--data", "new"], 1, "is not a directory that `shortwire backup` made"),
    (["backups", "--data", "new", "--to", "2001-01-01"], 1, "the first moment that backups has"),
    (["backups", "--data", "new", "--to", "yesterday"], 2, "--to yesterday"),
    (["backups", "--data", "new", "--undo", "deletions"], 2, "--undo needs --to"),
    (["backups", "--data", "new", "--number", 1, "--undo", "reservations"], 2, "may be in print"),
    (["backups", "--data", "new", "--number", 1, "--undo", "edits"], 2, "takes deletions, rev"),
    (["backups", "--data", "new", "--salvage", "backups"], 1, "holds no database"),
], ids=["not-empty", "no-target", "no-such-number", "not-backups", "too-early", "no-time",
        "undo-alone", "undo-reservations", "no-such-kind", "salvage-of-no-data"])
def test_a_refused_restore_changes_nothing(cli, words, status, cause):
    before = contents(cli.directory)
    assert cause in cli.run("restore", *words, status=status).stderr
    assert contents(cli.directory) == before


def test_nothing_starts_on_an_interrupted_restore(sandbox):
    (sandbox.directory / "new" / "unfinished-restore").mkdir(parents=True)
    for command, data in ("serve", "new"), ("shard", "new/shard-1"):
        assert "restore again" in sandbox.process(command, data=data).refusal()


def test_a_backup_goes_into_no_directory_that_is_anothers(cli, sandbox):
    other = Serve(sandbox, shards=1).start()
    assert "another deployment" in back_up(other, status=5).stderr
    assert "is not empty" in Cli.of(other).run("backup", "data", status=1).stderr
