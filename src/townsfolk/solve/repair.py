"""Swap whole rows until the totals that rounding missed are met."""

from dataclasses import dataclass

import numpy as np

from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.solve.incidence import Incidence, Indexes
from townsfolk.solve.jit import kernel

_MOST_SLOTS = 20_000  # Copies open to swapping. Rounding misses do not grow with the zone, so these suffice.
_FEWEST_TRIES, _MOST_TRIES = 16, 256
_FAILURES_BEFORE_RAISE = 8
# Rows hold tickets in proportion to their weights, so that a weighted draw is a single look-up.
_TICKETS, _COLUMN_TICKETS = 8192, 1024


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Where to look for a replacement: among rows that hold a column, or that are of the same class."""

    holders: Ints  # Tickets for each column.
    classes: Ints  # Of each row, ascending from 0.
    class_starts: Ints
    loose: Flags  # The classes that can change how many people there are, at no other cost.

    @classmethod
    def of(cls, incidence: Incidence, weights: Floats, classes: Ints) -> "Neighbors":
        by_column = incidence.transposed()
        shares = weights[by_column.columns]
        shares /= np.bincount(by_column.rows, shares)[by_column.rows]
        running = np.r_[0, np.cumsum(shares)]
        points = running[by_column.starts[:-1], None] + (np.arange(_COLUMN_TICKETS) + 0.5) / _COLUMN_TICKETS
        holders = np.r_[by_column.columns, 0].astype(np.int64)[np.searchsorted(running, points) - 1]
        starts = np.searchsorted(classes, np.arange(classes[-1] + 2))
        # Column 0 is the exact total. A row outside it, such as a communal resident, can be dropped outright.
        sums, counted = (
            incidence.scores((np.arange(incidence.width) < n).astype(float)) for n in (np.inf, 1)
        )
        least, most = (
            extreme.reduceat(sums * (counted > 0), starts[:-1]) for extreme in (np.minimum, np.maximum)
        )
        return cls(holders, classes, starts, (least < most) | (most == 0))


def repair(
    incidence: Incidence,
    neighbors: Neighbors,
    weights: Floats,
    copies: Ints,
    room: Ints,
    misses: Floats,
    *,
    costs: Floats,
    prices: Floats,
    slack: Floats,
    patience: int,
    rng: np.random.Generator,
) -> None:
    """Change `copies`, and `misses` with them, to lessen Σ costs · misses², until each is within its slack.

    A step drops one copy and adds the best of some candidates, drawn by weight so that the population
    stays likely; either half may be left out. That alone stalls, so steps go by `prices`, which rise
    after failures for the columns still missed. The best state is kept, and `patience` steps that do not
    better it end the search.
    """
    near, seed = neighbors, int(rng.integers(2**62))
    slots, groups = _open_slots(copies, near.class_starts, near.loose)
    tickets, ticket_starts = _issue_tickets(weights, near.class_starts)
    _search(
        *incidence.arrays, near.holders, near.classes, near.class_starts, tickets, ticket_starts,
        slots, groups, copies, room, misses, costs, prices.copy(), slack,
        patience, seed,
    )  # fmt: skip


@kernel
def _search(
    starts: Indexes,
    columns: Indexes,
    values: Floats,
    holders: Ints,
    classes: Ints,
    class_starts: Ints,
    tickets: Ints,
    ticket_starts: Ints,
    slots: Ints,
    groups: Ints,
    copies: Ints,
    room: Ints,
    misses: Floats,
    costs: Floats,
    prices: Floats,
    slack: Floats,
    patience: int,
    dice: int,
) -> None:
    height, width = len(copies), len(misses)
    over, under = np.empty(width, np.int64), np.empty(width, np.int64)
    undone_slots, undone_rows = np.empty(patience + 1, np.int64), np.empty(patience + 1, np.int64)
    logged, stalled, failures, tries, excess = 0, 0, 0, _FEWEST_TRIES, 0.0
    for _ in range(100 * patience + 4 * len(slots)):
        overs, unders = 0, 0
        for k in range(width):
            if misses[k] > slack[k]:
                over[overs], overs = k, overs + 1
            elif misses[k] < -slack[k]:
                under[unders], unders = k, unders + 1
        if overs + unders == 0 or stalled >= patience:
            break

        dice, way = _roll(dice, 20)
        dice, slot = _roll(dice, len(slots))
        if way < 10 and overs:
            dice, k = _roll(dice, overs)
            slot = _find_slot(starts, columns, slots, slot, over[k])
        elif way >= 13:  # A rare class, such as the largest households, may be all that can still give.
            dice, group = _roll(dice, len(groups))
            group = 0 if way == 19 else group
            slot = groups[group, 0] + slot % groups[group, 1]
        dropped = slots[slot]
        kept = _price(starts, columns, values, misses, prices, dropped, -1.0)
        actual = _shift(starts, columns, values, misses, costs, copies, dropped, -1.0)

        own = classes[max(dropped, 0)]
        own_tickets = ticket_starts[own + 1] - ticket_starts[own]
        added, least, scan = -1, 0.0, 3 * tries >= height
        for attempt in range(height if scan else tries):
            if scan:
                row = (attempt + slot) % height
            elif unders and attempt & 3 == 0:
                dice, k = _roll(dice, unders)
                dice, ticket = _roll(dice, _COLUMN_TICKETS)
                row = holders[under[k], ticket]
            elif dropped < 0 or attempt & 7 == 1:
                dice, ticket = _roll(dice, len(tickets))
                row = tickets[ticket]
            elif 4 * own_tickets > tries:
                dice, ticket = _roll(dice, own_tickets)
                row = tickets[ticket_starts[own] + ticket]
            else:
                dice, row = _roll(dice, class_starts[own + 1] - class_starts[own])
                row += class_starts[own]
            price = _price(starts, columns, values, misses, prices, row, 1.0)
            if price < least and copies[row] < room[row]:
                added, least = row, price

        stalled += 1
        if added == dropped or kept + least > -1e-9:
            _shift(starts, columns, values, misses, costs, copies, dropped, 1.0)
            tries, failures = min(tries + tries // 4, _MOST_TRIES), failures + 1
            if failures % _FAILURES_BEFORE_RAISE == 0:
                for k in range(width):
                    if abs(misses[k]) > slack[k]:
                        prices[k] = min(prices[k] * 1.5, costs[k] * 1e3)
            continue
        excess += actual + _shift(starts, columns, values, misses, costs, copies, added, 1.0)
        undone_slots[logged], undone_rows[logged] = slot, dropped
        slots[slot], logged, tries = added, logged + 1, max(tries // 2, _FEWEST_TRIES)
        if excess < -1e-6:
            logged, stalled, excess = 0, 0, 0.0

    if stalled >= patience:
        for step in range(logged - 1, -1, -1):
            slot, earlier = undone_slots[step], undone_rows[step]
            _shift(starts, columns, values, misses, costs, copies, slots[slot], -1.0)
            _shift(starts, columns, values, misses, costs, copies, earlier, 1.0)
            slots[slot] = earlier


@kernel
def _roll(dice: int, sides: int) -> tuple[int, int]:
    """Knuth's linear congruential generator. NumPy's would cost more than pricing the row that it draws."""
    dice = dice * 6364136223846793005 + 1442695040888963407
    return dice, ((dice >> 33) & 0x7FFFFFFF) * sides >> 31


@kernel
def _open_slots(copies: Ints, class_starts: Ints, loose: Flags) -> tuple[Ints, Ints]:
    """Some vacant slots (−1), then the row in each of an even sample of the copies.

    Also the first slot and the number of slots in each group: the vacant ones, and each loose class.
    """
    count = 0
    for row in range(len(copies)):
        count += copies[row]
    vacant, rate = 32 + min(count, _MOST_SLOTS) // 16, min(1.0, _MOST_SLOTS / max(count, 1))
    slots = np.empty(min(count, _MOST_SLOTS) + min(count, len(copies)) + vacant + 1, np.int64)
    for slot in range(vacant):
        slots[slot] = -1
    groups, filled, found = np.empty((len(loose) + 1, 2), np.int64), vacant, 1
    groups[0, 0], groups[0, 1] = 0, vacant
    for own in range(len(loose)):
        first = filled
        for row in range(class_starts[own], class_starts[own + 1]):
            slots[filled] = row
            end = filled + max(min(copies[row], 1), int(copies[row] * rate))
            for slot in range(filled + 1, end):
                slots[slot] = row
            filled = end
        if loose[own] and filled > first:
            groups[found, 0], groups[found, 1], found = first, filled - first, found + 1
    return slots[:filled], groups[:found]


@kernel
def _issue_tickets(weights: Floats, class_starts: Ints) -> tuple[Ints, Ints]:
    """The row that holds each ticket, and each class's first ticket."""
    total = 1e-300
    for row in range(len(weights)):
        total += weights[row]
    tickets, firsts = np.empty(_TICKETS + 1, np.int64), np.empty(len(class_starts), np.int64)
    running, issued, rate = 0.5, 0, _TICKETS / total
    tickets[0] = 0
    for own in range(len(class_starts) - 1):
        firsts[own] = issued
        for row in range(class_starts[own], class_starts[own + 1]):
            running += weights[row] * rate
            tickets[issued] = row
            for ticket in range(issued + 1, int(running)):
                tickets[ticket] = row
            issued = int(running)
    firsts[-1] = issued
    return tickets[: max(issued, 1)], firsts


@kernel
def _find_slot(starts: Indexes, columns: Indexes, slots: Ints, first: int, column: int) -> int:
    """A slot whose row holds the column. Slots are in order of class, so the search jumps about."""
    slot, jump = first, 1_000_003 % len(slots)  # A prime, so that every slot is reached.
    for _ in range(len(slots)):
        if slots[slot] >= 0:
            for entry in range(starts[slots[slot]], starts[slots[slot] + 1]):
                if columns[entry] == column:
                    return slot
        slot += jump if slot + jump < len(slots) else jump - len(slots)
    return first


@kernel
def _price(
    starts: Indexes, columns: Indexes, values: Floats, misses: Floats, prices: Floats, row: int, sign: float
) -> float:
    """The change in Σ prices · miss² from adding or dropping a copy."""
    change = 0.0
    if row >= 0:
        for entry in range(starts[row], starts[row + 1]):
            amount = sign * values[entry]
            change += prices[columns[entry]] * amount * (2 * misses[columns[entry]] + amount)
    return change


@kernel
def _shift(
    starts: Indexes,
    columns: Indexes,
    values: Floats,
    misses: Floats,
    costs: Floats,
    copies: Ints,
    row: int,
    sign: float,
) -> float:
    """Add or drop a copy, and return the change in cost."""
    change = _price(starts, columns, values, misses, costs, row, sign)
    if row >= 0:
        copies[row] += int(sign)
        for entry in range(starts[row], starts[row + 1]):
            misses[columns[entry]] += sign * values[entry]
    return change
