"""Finds each source node's likeliest partners, and sums the neighbours that they share.

For a pair (u, v), every slot (a, r) of u and (b, r') of v adds p, the belief in (a, b) that a
sends to u, to four sums:

    count    p
    damped   p   agreement(r, r') / sqrt(log(1 + crowd) log(1 + crowd'))
    rare     p   agreement(r, r') / sqrt(crowd crowd')
    sure     p^3 agreement(r, r') / sqrt(log(1 + crowd) log(1 + crowd'))
"""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.prefetching import prefetch
from alignkit.model.consensus.kernels.compiling import inner, kernel
from alignkit.model.consensus.slots import Channels, Slots

SUMS = 4
LEVELS = 32
GRADES = 256
WHOLE = 2**16 - 1  # a belief of 1
STEP = np.float32(1 / WHOLE)


class Graphs(NamedTuple):
    """Messages run along the source's channels."""

    source: Slots
    channels: Channels
    target: Slots


class Messages(NamedTuple):
    """What neighbours tell each other. W is the number of partners that a node may name.

    Attributes:
        partners: (n1, W) the targets that each source node speaks of.
        beliefs: (L, W) for the channel into u from a, the belief in each of a's partners, in
            16 bits and out of `WHOLE`.
        agreement: (kinds, kinds') how far a belief counts along two kinds of edge.
    """

    partners: Ints
    beliefs: Ints
    agreement: Floats


class Proposals(NamedTuple):
    """Q pairs that are candidates in any case: source u's are `targets[start[u]:start[u + 1]]`."""

    start: Ints
    targets: Ints


class Request(NamedTuple):
    """What to search for.

    Attributes:
        sure: (n1,) the partner of each source that has little doubt left, or -1.
        wanted: the candidates for each source.
        few: those for a source that is sure, which are found with a tenth of the budget.
        budget: about how many targets to visit for each.
    """

    proposals: Proposals
    sure: Ints
    wanted: int
    few: int
    budget: int


class _Output(NamedTuple):
    """As in `Candidates`."""

    start: Ints
    proposed: Ints
    targets: Ints
    sums: Floats
    found: Mask


class Candidates(NamedTuple):
    """The P pairs of a range of sources, sorted by source.

    Attributes:
        start: those of the range's i-th source are rows `start[i]` to `start[i + 1]`.
        sums: (P, 4).
        found: (P,) whether the search arrived at the pair by itself.
        proposed: the row of each of the range's proposals.
    """

    start: Ints
    sources: Ints
    targets: Ints
    sums: Floats
    found: Mask
    proposed: Ints


class _Scratch(NamedTuple):
    slot_sums: Floats
    slots: Ints
    node_sums: Floats
    nodes: Ints
    cost: Ints
    picked: Ints
    shortlist: Ints
    short_sums: Floats
    scores: Floats
    score_bits: Ints  # the same memory
    histogram: Ints


def search(low: int, high: int, graphs: Graphs, messages: Messages, request: Request) -> Candidates:
    """What it finds for a source does not depend on the range that the source is in."""
    target, count = graphs.target, request.wanted
    proposals = request.proposals.start[high] - request.proposals.start[low]
    room = np.where(request.sure[low:high] < 0, count, request.few).sum() + proposals
    out = _Output(
        start=np.zeros(high - low + 1, np.int64),
        proposed=np.empty(proposals, np.int32),
        targets=np.empty(room, np.int32),
        sums=np.empty((room, SUMS), np.float32),
        found=np.zeros(room, bool),
    )
    scores = np.empty(max(target.size, 2 * count), np.float32)
    scratch = _Scratch(
        slot_sums=np.zeros((len(target.table), SUMS), np.float32),
        slots=np.empty(len(target.table) + 1, np.int32),
        node_sums=np.zeros((target.size, SUMS), np.float32),
        nodes=np.empty(target.size + 1, np.int32),
        cost=np.zeros(LEVELS, np.int64),
        picked=np.empty(2 * count + 1, np.int32),
        shortlist=np.empty(2 * count, np.int32),
        short_sums=np.empty((2 * count, SUMS), np.float32),
        scores=scores,
        score_bits=scores.view(np.int32),
        histogram=np.empty(GRADES, np.int32),
    )
    used = _search(low, high, graphs, messages, request, scratch, out)
    sources = np.repeat(np.arange(low, high, dtype=np.int32), np.diff(out.start))
    columns = out.targets[:used], out.sums[:used], out.found[:used]
    return Candidates(out.start, sources, *columns, out.proposed)


@inner
def add_shared(sums: Any, row: int, belief: Any, ours: Any, theirs: Any, agreement: Any) -> None:
    """Add to `sums[row]` what two slots give when their neighbours match."""
    agreed = belief * agreement[ours.kind, theirs.kind]
    damped = agreed * ours.damped * theirs.damped
    sums[row, 0] += belief * ours.single * theirs.single
    sums[row, 1] += damped
    sums[row, 2] += agreed * ours.rare * theirs.rare
    sums[row, 3] += belief * belief * damped


@inner
def _pick(count: int, wanted: int, scratch: _Scratch) -> int:
    """Put the places of the best `wanted` of `count` scores in `picked`; return how many there are.

    A positive float's leading bits grade it to 2%, and counting grades is faster than sorting.
    """
    grades, histogram = scratch.score_bits[:count], scratch.histogram
    if count <= wanted:
        for place in range(count):
            scratch.picked[place] = place
        return count
    best = np.int32(0)
    for place in range(count):
        best = max(best, grades[place])
    for grade in range(GRADES):
        histogram[grade] = 0
    for place in range(count):
        grades[place] = min((best - grades[place]) >> 18, GRADES - 1)
        histogram[np.uint32(grades[place])] += 1
    last, room, taken = 0, wanted, 0
    while histogram[last] < room:
        room -= histogram[last]
        last += 1
    for place in range(count):
        tied = grades[place] == last
        scratch.picked[np.uint32(taken)] = place
        taken += (grades[place] < last) | (tied & (room > 0))
        room -= tied
    return wanted


@inner
def _promise(damped: Any, ours: Any, theirs: Any) -> Any:
    return damped / ((ours + theirs) * (ours + theirs))


@inner
def _complete(out: Any, row: int, v: int, target: Slots, limit: int, scratch: _Scratch) -> None:
    """Write v's sums: those from the slots visited, and those from its crowded slots."""
    for column in range(SUMS):
        out[row, column] = scratch.node_sums[v, column]
    for half in range(target.start[v], target.start[v + 1]):
        t = target.held[half]
        if target.table[t].level < limit:
            break
        for column in range(SUMS):
            out[row, column] += scratch.slot_sums[t, column]


@inner
def ask_ahead(half: int, source: Slots, partners: Any) -> Any:
    """Prefetch what later half-edges lead to, a step of the chain at a time.

    On a large graph each step is a cache miss, and the next address is known only after it. The
    caller takes the next step, from the likeliest partner of a neighbour that is soon to come.
    """
    last = len(source.held) - 1
    prefetch(source.table, source.held[min(half + 32, last)])
    prefetch(partners[source.table[source.held[min(half + 24, last)]].neighbour], 0)
    return partners[source.table[source.held[min(half + 16, last)]].neighbour, 0]


@inner
def _collect_slots(
    u: int,
    graphs: Graphs,
    messages: Messages,
    scratch: _Scratch,
) -> int:
    """List the target slots that u's neighbours point to, with what each gives its members."""
    source, channels, target = graphs.source, graphs.channels, graphs.target
    count, agreement = np.int64(0), messages.agreement
    for half in range(source.start[u], source.start[u + 1]):
        prefetch(target.first, ask_ahead(half, source, messages.partners))
        soon = source.table[source.held[min(half + 8, len(source.held) - 1)]]
        t = target.first[messages.partners[soon.neighbour, 0]]
        if t < len(target.table):
            prefetch(target.table, t)
            prefetch(scratch.slot_sums[t], 0)
        ours = source.table[source.held[half]]
        for place in range(messages.partners.shape[1]):
            belief = STEP * np.float32(messages.beliefs[channels.of_held[half], place])
            if belief > 0:
                b = messages.partners[ours.neighbour, place]
                for t in range(target.first[b], target.first[b + 1]):
                    scratch.slots[count] = t
                    count += scratch.slot_sums[t, 0] == 0
                    add_shared(scratch.slot_sums, t, belief, ours, target.table[t], agreement)
                    prefetch(target.members, target.table[t].first_member)
    return int(count)


@inner
def _visit_members(slots: int, target: Slots, budget: int, scratch: _Scratch) -> tuple[int, int]:
    """Credit the members of the least crowded slots. Return their number and the level left out."""
    for level in range(LEVELS):
        scratch.cost[level] = 0
    for t in scratch.slots[:slots]:
        scratch.cost[target.table[t].level] += target.table[t].crowd
    limit = spent = np.int64(0)
    while limit < LEVELS and spent + scratch.cost[limit] <= (budget if spent else 4 * budget):
        spent += scratch.cost[limit]
        limit += 1
    count, sums = np.int64(0), scratch.node_sums
    for t in scratch.slots[:slots]:
        slot = target.table[t]
        if slot.level < limit:
            for member in target.members[slot.first_member :][: slot.crowd]:
                prefetch(sums[member], 0)
                prefetch(target.reach, member)
    for t in scratch.slots[:slots]:
        slot = target.table[t]
        if slot.level < limit:
            shared, damped = scratch.slot_sums[t, 0], scratch.slot_sums[t, 1]
            rare, sure = scratch.slot_sums[t, 2], scratch.slot_sums[t, 3]
            for member in target.members[slot.first_member :][: slot.crowd]:
                v = np.uint32(member)  # unsigned, so that no check for negative indices is compiled
                scratch.nodes[np.uint32(count)] = v
                count += sums[v, 0] == 0
                sums[v, 0] += shared
                sums[v, 1] += damped
                sums[v, 2] += rare
                sums[v, 3] += sure
    return int(count), int(limit)


@kernel
def _search(
    low: int,
    high: int,
    graphs: Graphs,
    messages: Messages,
    request: Request,
    scratch: _Scratch,
    out: _Output,
) -> np.int64:
    source, target = graphs.source, graphs.target
    proposals, sure, budget = request.proposals, request.sure, request.budget
    start, proposed, targets, sums, found = out
    row = np.int64(0)
    for u in range(low, high):
        slots = _collect_slots(u, graphs, messages, scratch)
        partner, shortlist = sure[u], scratch.shortlist
        nodes, limit = _visit_members(slots, target, budget // (1 + 9 * (partner >= 0)), scratch)
        for i in range(nodes):
            v = np.uint32(scratch.nodes[i])
            score = _promise(scratch.node_sums[v, 1], source.reach[u], target.reach[v])
            scratch.scores[i] = score * (v != partner)
        # Crowded slots may yet reorder the list, so it starts twice as long.
        wanted = request.wanted if partner < 0 else request.few
        longer = 2 * wanted if partner < 0 and limit < LEVELS else wanted - (partner >= 0)
        listed = 0
        for i in scratch.picked[: _pick(nodes, longer, scratch)]:
            shortlist[listed] = scratch.nodes[i]
            listed += scratch.nodes[i] != partner
            prefetch(target.held, target.start[scratch.nodes[i]])
        if partner >= 0:
            shortlist[listed] = partner
            listed += 1
        for i in range(listed):
            v = shortlist[i]
            _complete(scratch.short_sums, i, v, target, limit, scratch)
            scratch.scores[i] = _promise(scratch.short_sums[i, 1], source.reach[u], target.reach[v])
        kept = _pick(listed, wanted, scratch)

        first = row
        for i in scratch.picked[:kept]:
            targets[row], found[row] = shortlist[i], True
            for column in range(SUMS):
                sums[row, column] = scratch.short_sums[i, column]
            row += 1
        for proposal in range(proposals.start[u], proposals.start[u + 1]):
            v, place = proposals.targets[proposal], first
            while place < first + kept and targets[place] != v:
                place += 1
            if place == first + kept:
                place, targets[row] = row, v
                _complete(sums, row, v, target, limit, scratch)
                row += 1
            proposed[proposal - proposals.start[low]] = place
        start[u - low + 1] = row

        for t in scratch.slots[:slots]:
            for column in range(SUMS):
                scratch.slot_sums[np.uint32(t), column] = 0
        for v in scratch.nodes[:nodes]:
            for column in range(SUMS):
                scratch.node_sums[np.uint32(v), column] = 0
    return row
