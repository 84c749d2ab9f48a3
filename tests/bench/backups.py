"""A full backup and a restore of a million links, and what a continuous backup costs creates."""
import shutil
import subprocess

from harness import BINARY, Serve
from harness.backups import following, stop_following

from . import creates, load, machine, stock
from .load import require, spread, verdict

BACKUP_S, RESTORE_S, KEPT_RATE, REPEATS = 15, 30, 0.85, 3


def seconds_of(*words):
    with machine.on_cores(machine.CORES):
        return load.timed_ms(lambda: subprocess.run([BINARY, *words], check=True,
                                                    stdout=subprocess.DEVNULL))[0] / 1000


def restore_and_count(sandbox, backups):
    """(seconds, links)"""
    target = sandbox.directory / "restored"
    seconds = seconds_of("restore", backups, "--data", target)
    recovered = Serve(sandbox, shards=1, data=target).start()
    count = stock.held(recovered.api)
    recovered.stop()
    shutil.rmtree(target)
    return seconds, count


def run(options, sandbox):
    links, backups = stock.Links(options.stored), sandbox.directory / "backups"
    print(f"Backups: {len(links):,} links, then {options.pairs} pairs of {options.seconds} s of "
          "creates, with a continuous backup on the server's core and without one")
    deployment, _ = creates.on_a_copy(options, sandbox, links)
    taking, restoring = [], []
    for _ in range(REPEATS):
        shutil.rmtree(backups, ignore_errors=True)
        taking.append(seconds_of("backup", backups, "--data", deployment.home.data))
        seconds, count = restore_and_count(sandbox, backups)
        require(count == len(links), f"{count} of {len(links)} links were restored")
        restoring.append(seconds)
    print(f"  a first backup takes {spread(taking, 1)} s, and its restore {spread(restoring, 1)} s")

    def run_alone():
        return creates.run_shortwire(deployment, options.seconds, [])

    def run_followed():
        with machine.on_server_core(), following(deployment) as follower:
            machine.pin_to_load_core()
            result = run_alone()
            stop_following(follower)
        return result

    ratio = load.median_ratio(load.RATE, *load.run_pairs(options.pairs, run_followed, run_alone,
                                                         names=("followed", "alone")))
    run_followed()
    seconds, count = restore_and_count(sandbox, backups)
    held = stock.held(deployment.api)
    require(count == held, f"{count} of {held} links were restored")
    print(f"  a restore of {held:,} links, the last of them from the log, takes {seconds:.1f} s")
    return all([verdict(max(taking) < BACKUP_S, f"backed up in under {BACKUP_S} s"),
                verdict(max(restoring) < RESTORE_S, f"restored in under {RESTORE_S} s"),
                verdict(ratio >= KEPT_RATE, f"creates keep {KEPT_RATE} of their rate")])
