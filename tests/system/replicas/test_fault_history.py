"""The fault test's checks find each thing that they look for, and accept what is only late."""
from types import SimpleNamespace

import pytest

from harness.faults.history import (DONE, GONE, REFUSED, UNKNOWN, Operation, check_clicks,
                                    check_leases, check_links, check_tenants)
from harness.faults.stores import differences


def in_turn(*steps, key="code"):
    """Each step is a kind, a value and perhaps an outcome, and ends before the next begins."""
    return [Operation(kind, key, value, number, number + 0.5, *outcome or [DONE], "steady")
            for number, (kind, value, *outcome) in enumerate(steps)]


@pytest.mark.parametrize("steps, finding", [
    ([("claim", "a"), ("read", None)], "write was lost"),
    ([("claim", "a"), ("visit", None)], "write was lost"),
    ([("claim", "a"), ("write", "b"), ("read", "a")], "write was lost"),
    ([("claim", "a"), ("write", "b", UNKNOWN), ("read", "b"), ("read", "a")], "write was lost"),
    ([("claim", "a"), ("claim", "b")], "won twice"),
    ([("claim", "a", UNKNOWN), ("claim", "b", UNKNOWN), ("read", "a"), ("read", "b")], "won twice"),
    ([("claim", "a", UNKNOWN), ("read", "a"), ("claim", "b")], "no successful write"),
    ([("claim", "a"), ("write", GONE), ("read", "a")], "came back"),
    ([("claim", "a"), ("write", GONE), ("write", "b")], "came back"),
    ([("claim", "a"), ("write", "b", REFUSED), ("visit", "b")], "no successful write"),
    ([("claim", "a"), ("read", GONE), ("write", GONE)], "no successful write"),
    ([("claim", "a"), ("write", "b"), ("visit", "a")], None),
    ([("claim", "a", UNKNOWN), ("read", None), ("read", "a")], None),
    ([("claim", "a"), ("write", "b", UNKNOWN), ("write", "c"), ("read", "b")], None),
])
def test_the_history_check_finds_wrong_answers_about_links(steps, finding):
    found = list(check_links(in_turn(*steps)))
    assert any(finding in each for each in found) if finding else not found


def test_the_history_check_finds_overlapping_ranges_and_lost_tenants():
    assert not any(check_leases(in_turn(("lease", (10, 19)), ("lease", (0, 9)))))
    assert any(check_leases(in_turn(("lease", (9, 18)), ("lease", (0, 9)))))
    made = in_turn(("tenant", None), key="t")
    assert [any(check_tenants(made, ["t"] * count)) for count in range(3)] == [True, False, True]


@pytest.mark.parametrize("event_ids, counted, finding", [
    (["sent", "v1"], 2, None), (["sent", "v1", "v2"], 3, None),
    (["sent", "sent", "v1"], 3, "counted twice"), (["sent", "v1", "v2", "v3"], 4, "counted twice"),
    (["v1"], 1, "write was lost"), (["sent"], 1, "click was lost"), (["sent", "v1"], 3, "stats"),
])
def test_the_history_check_finds_miscounted_clicks(event_ids, counted, finding):
    history = in_turn(("visit", "a"), ("visit", None, UNKNOWN)) + in_turn(("click", 0), key="sent")
    found = list(check_clicks(history, [(each, "code") for each in event_ids], {"code": counted},
                              {"steady"}))
    assert any(finding in each for each in found) if finding else not found


@pytest.mark.parametrize("family, key, counts", [
    ("records", "01", True), ("derived", "01", True), ("log", "6307", True), ("log", "6301", False),
    ("receipts", "72ffffffff", True), ("receipts", "7200000001", False),
])
def test_stores_may_differ_only_in_what_has_been_trimmed(family, key, counts):
    stores = [SimpleNamespace(directory=name, changes=["6305"], rows={family: rows})
              for name, rows in [("a", {}), ("b", {}), ("c", {key: "00"})]]
    assert any(differences(stores)) == counts
