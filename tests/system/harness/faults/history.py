"""What clients asked and were told, and the guarantees that it must show. No sockets or clocks."""
import math
from collections import Counter, defaultdict
from dataclasses import dataclass

GONE = "gone"  # the value of a deleted link; None is that of one that was never made
DONE, REFUSED, UNKNOWN = "done", "refused", "unknown"


@dataclass
class Operation:
    """
    kind    key       value
    claim   code      destination; the key of a generated one is None until it is known
    write   code      destination, or GONE
    read    code      what was found, which must be current
    visit   code      the same, which may be outdated
    lease   None      the first and last ID
    click   event id
    tenant  name
    """
    kind: str
    key: object
    value: object
    start: float
    end: float
    outcome: str
    via: str = ""


def _of_kind(history, *kinds):
    return [each for each in history if each.kind in kinds and each.outcome != REFUSED]


def _done(history, *kinds):
    return [each for each in history if each.kind in kinds and each.outcome == DONE]


def _check_link(operations):
    """A register whose values are unique. A write without an answer may take effect at any time."""
    winners = _done(operations, "claim")
    if len(winners) > 1:
        yield f"an alias was won twice, or a code given out again: {winners}"
    writes = (winners or _of_kind(operations, "claim")) + _of_kind(operations, "write")
    # When each value was in force for certain: once acknowledged, or once someone had read it.
    began, certain = {None: -math.inf}, defaultdict(lambda: math.inf, {None: -math.inf})
    for write in writes:
        began[write.value] = min(write.start, began.get(write.value, math.inf))
    for each in _done(writes + operations, "claim", "write", "read"):
        certain[each.value] = min(each.end, certain[each.value])
    claimed = {each.value for each in writes
               if each.kind == "claim" and certain[each.value] < math.inf}
    if len(winners) < 2 and len(claimed) > 1:
        yield f"an alias was won twice: {operations[0].key} led to each of {sorted(claimed)}"
    for write in _done(operations, "claim", "write"):
        if write.value != GONE and certain[GONE] < write.start:
            yield f"a retired code came back: {write}"
    for read in _done(operations, "read", "visit"):
        later = [value for value in began if value != read.value and certain[value] < read.start
                 and (value == GONE or certain[read.value] < began[value])]
        if began.get(read.value, math.inf) > read.end:
            yield f"a value was found that no successful write had: {read}"
        elif later and (read.kind == "read" or read.value is None):
            what = "a retired code came back" if GONE in later else "an acknowledged write was lost"
            yield f"{what}: {read} came after {later}"


def check_links(history):
    by_code = defaultdict(list)
    for each in history:
        if each.kind in ("claim", "write", "read", "visit") and each.key:
            by_code[each.key].append(each)
    for operations in by_code.values():
        yield from _check_link(operations)


def check_leases(history):
    leases = sorted(_done(history, "lease"), key=lambda each: each.value)
    for earlier, later in zip(leases, leases[1:]):
        if later.value[0] <= earlier.value[1]:
            yield f"an ID range was given twice: {earlier} and {later}"


def check_tenants(history, names):
    for each in _done(history, "tenant"):
        if each.key not in names:
            yield f"an acknowledged write was lost: {each}"
    yield from (f"the tenant {name} was made twice" for name, count in Counter(names).items()
                if count > 1)


def check_clicks(history, stored, counted, steady_gateways):
    """`stored` has each click's (event id, code), and `counted` the clicks in some links' stats.
    A gateway that is killed may lose its last clicks, and the steady ones never were."""
    ids, by_code = Counter(each[0] for each in stored), Counter(each[1] for each in stored)
    yield from (f"the click {each} was counted twice" for each, count in ids.items() if count > 1)
    yield from (f"an acknowledged write was lost: {each}" for each in _done(history, "click")
                if each.key not in ids)
    sent = {each.key for each in history if each.kind == "click"}
    visited = Counter(code for event_id, code in stored if event_id not in sent)
    least, most = Counter(), Counter()
    for visit in _of_kind(history, "visit"):
        has_led = visit.outcome == DONE and visit.value not in (None, GONE)
        least[visit.key] += has_led and visit.via in steady_gateways
        most[visit.key] += has_led or visit.outcome == UNKNOWN
    for code in visited.keys() | least.keys():
        if visited[code] > most[code]:
            yield f"a click was counted twice: {code} has {visited[code]} of {most[code]} visits"
        if visited[code] < least[code]:
            yield f"a click was lost: {code} has {visited[code]} of {least[code]} visits"
    yield from (f"the stats of {code} count {count} of its {by_code[code]} clicks"
                for code, count in counted.items() if count != by_code[code])
