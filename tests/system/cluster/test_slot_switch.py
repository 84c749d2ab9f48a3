"""The directory dies at a slot switch, whoever has or has not heard of it by then.

ALL_SWITCHES=1 in the environment also runs the cases in which several have.
"""
import contextlib
import itertools
import os

import pytest

from harness import Split, aliases, assert_leads, eventually
from harness.links import create_all, edit, new_url
from harness.moves import cluster_of, freeze_at, settled
from harness.regions import port_of
from harness.relay import Relay
from harness.wire import slot_of

PARTIES = ["source", "target", "gateway"]
# The step at which it dies, and who has heard of the switch. Any one of them can tell the others.
CASES = [("fenced", ())] + [("switched", informed) for count in range(4)
                            for informed in itertools.combinations(PARTIES, count)]
if not os.environ.get("ALL_SWITCHES"):
    CASES = CASES[:5]


@pytest.mark.optimised
def test_redirects_go_on_and_are_never_stale_during_a_slot_switch(sandbox):
    deployment = Split(sandbox, shards=1, gateways=2, cache_mb=0, move_pause_ms=150,
                       limit_misses=0)
    directory, [source] = deployment.directory, deployment.shards
    target = deployment.add("shard")
    lines = {}
    for party, process in zip([*PARTIES, "bystander"], [source, target, *deployment.gateways]):
        lines[party] = sandbox.cleanups.enter_context(
            Relay(sandbox.port(), port_of(directory.endpoint)))
        process.settings["join"] = lines[party].endpoint
    deployment.processes.remove(target)
    api, bystander = (deployment.api_at(each) for each in deployment.start().gateways)

    def in_block(block):
        return (alias for alias in aliases() if slot_of(alias) // 32 == block)

    links = create_all(api, [{"custom_alias": next(in_block(block))} for block in range(16, 32)])
    unused = [next(in_block(block)) for block in range(16, 32)]
    target.start()

    def slots_by_party():
        known = {}
        for party, shard in ("source", source), ("target", target):
            with deployment.wire(shard.endpoint) as wire:
                known[party] = wire.call("SHARD_STATUS", member=shard.member)["slots"]
        return known

    def kill_at(step, informed):
        """Returns who has heard of the switch, which a busy machine can make others."""
        uninformed = [lines[party] for party in lines.keys() - informed]
        freeze_at(directory, "fenced", 0)
        before = slots_by_party()
        with contextlib.ExitStack() as held:
            for line in uninformed:
                held.enter_context(line.holding_replies())
            if step == "switched":
                seen = len(directory.log)
                directory.resume()
                eventually(lambda: ": switched" in directory.log[seen:], "the switch")
            directory.kill()
            # What the relays still hold must never arrive.
            for line in uninformed:
                with line.cut():
                    pass
        heard = {party for party, known in slots_by_party().items() if known != before[party]}
        return heard if cluster_of(api)["moves"] else heard | {"gateway"}

    for step, informed in CASES:
        heard = None
        while heard != set(informed):
            heard = kill_at(step, set(informed))
            for link in links:
                assert_leads(api, link)
            assert {api.visit(code).status for code in unused} == {404}
            if heard:
                links = [edit(api, link, long_url=new_url()) for link in links]
            for link in links:
                assert_leads(bystander, link)
            directory.start()

    deployment.wait_ready()
    directory.restart(move_pause_ms=0)
    settled(api, 2)
    for link in links:
        assert_leads(bystander, link)
