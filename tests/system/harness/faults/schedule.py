"""Which faults a seed gives."""
import itertools
from dataclasses import dataclass
from typing import Callable

from . import strikes

ROLES = ["directory", "allocator", "analytics", "shard"]
SPELL = 12  # faults in a row with slots at rest, and then as many with slots on the move


@dataclass
class Fault:
    strike: Callable
    role: str
    is_primary: bool
    is_in_move: bool

    def __str__(self):
        victim = "" if self.strike in strikes.OF_ETCD else (
            f", {self.role} {'primary' if self.is_primary else 'follower'}")
        return f"{self.strike.__name__}{victim}{', in a move' if self.is_in_move else ''}"


def _deck(dice, has_namespaces, is_in_move):
    """Without end. Every kind of fault comes early, and all the cards before any comes again."""
    def victims(roles):
        return list(itertools.product(roles, [True, False]))

    while True:
        piles = {strike: victims(ROLES) for strike in strikes.OF_PROCESSES}
        for strike in strikes.OF_ETCD + strikes.COMBINED:
            piles[strike] = victims(dice.sample(ROLES, 1))
        # A machine has a replica of every group, so these strike all roles at once.
        for strike in strikes.OF_MACHINES if has_namespaces else []:
            piles[strike] = victims(dice.sample(ROLES, 2))
        cards = [(turn, dice.random(), Fault(strike, *victim, is_in_move))
                 for strike, pile in piles.items()
                 for turn, victim in enumerate(dice.sample(pile, len(pile)))]
        yield from (fault for *_, fault in sorted(cards))


def schedule(dice, count, has_namespaces):
    """A short one takes its faults in a move from where those at rest left off."""
    still, moving = (_deck(dice, has_namespaces, is_in_move) for is_in_move in (False, True))
    if count < 2 * SPELL:
        return [Fault(each.strike, each.role, each.is_primary, number >= count // 2)
                for number, each in zip(range(count), still)]
    return [next(moving if number // SPELL % 2 else still) for number in range(count)]
