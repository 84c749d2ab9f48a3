"""Watching and holding up slot moves."""
import re

from .accounts import json_of
from .polling import eventually

MOVE_ENDED = r"moved \d+ slots|rolled back"


def cluster_of(api):
    return json_of(api.get("/api/v1/cluster"))


def settled(api, shard_count):
    """The cluster, once that many shards are up and none has slots to give or to clean up."""
    def check():
        cluster = cluster_of(api)
        shards = cluster["shards"]
        return (len(shards) == shard_count and not cluster["moving_slots"]
                and all(shard["slots_to_clean"] == 0 for shard in shards) and cluster)

    return eventually(check, "the slots to settle", timeout=90, interval=0.1)


def freeze_at(directory, step, after):
    """Pauses the directory while a move is at that step, past that much of its log."""
    def is_at_step():
        steps = re.findall(rf"move \d+: ([a-z ]+)|{MOVE_ENDED}", directory.log[after:])
        return steps[-1:] == [step]

    def freeze():
        if not is_at_step():
            return False
        directory.pause()
        return is_at_step() or directory.resume()

    eventually(freeze, f"a move to be {step}", interval=0.01)
