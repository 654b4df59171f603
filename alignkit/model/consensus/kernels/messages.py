"""Cavity messages: what each node tells each neighbour, without what that neighbour told it.

Without this, a wrong pair raises its neighbours, they vouch for it in turn, and it never leaves.
"""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.prefetching import prefetch
from alignkit.model.consensus.kernels.compiling import inner, kernel
from alignkit.model.consensus.kernels.features import NOTHING, Ends, bounded_odds, describe, weigh
from alignkit.model.consensus.kernels.search import (
    STEP,
    SUMS,
    WHOLE,
    Candidates,
    Graphs,
    Messages,
    add_shared,
    ask_ahead,
)
from alignkit.model.consensus.slots import Channels

UNIT = 2**20
LEAST_TALLY = 0.05  # a fainter meeting of two kinds of edge is not counted


class Standing(NamedTuple):
    """How the P candidates of a range of sources stand after a round.

    Attributes:
        logits, claims: (P,) from the `weights` and `ends`, and after the competition.
        settled: (P,) the pairs that owe nothing to neighbours.
    """

    candidates: Candidates
    source_ends: Ends
    target_ends: Ends
    weights: Floats
    logits: Floats
    claims: Floats
    settled: Mask


class Sent(NamedTuple):
    """The new messages of a range of nodes, and what was counted on the way.

    Attributes:
        partners, probability: (nodes, W) the pairs that the messages speak of, likeliest first.
        told: (channels, W) the beliefs that go back along each channel into those nodes.
        caused: (n2,) how much of those nodes' probability each target has itself caused, as the
            partner of a neighbour. It is in units of 1 / UNIT, so that its sums are exact.
        kinds, amounts: (T, 2) and (T,) the kinds of two edges that join matched pairs, and the
            chance that they do.
    """

    partners: Ints
    probability: Floats
    told: Ints
    caused: Ints
    kinds: Ints
    amounts: Floats


class _Scratch(NamedTuple):
    rows: Ints  # (nodes, W) the candidates that each node speaks of, or -1
    claims: Floats  # (W,)
    whole: Floats  # (W,) the part of their logits that `describe` gives
    received: Floats  # (channels x W, 4) what each channel added to each of them
    strongest: Floats  # (channels, W) the greatest belief that did so
    cause: Ints  # (channels, W) and its target
    last: Ints  # (n2,) with `previous`, a chain of the half-edges from a partner to each target
    previous: Ints


def send(
    low: int, high: int, graphs: Graphs, old: Messages, standing: Standing, floor: float
) -> Sent:
    """Beliefs below `floor` are not sent. `old` are the messages that gave the candidates."""
    source, channels, target = graphs
    width = old.partners.shape[1]
    most_channels = int(np.diff(channels.start[low : high + 1]).max())
    scratch = _Scratch(
        rows=np.full((high - low, width), -1, np.int32),
        claims=np.empty(width),
        whole=np.empty(width),
        received=np.zeros((most_channels * width, SUMS), np.float32),
        strongest=np.zeros((most_channels, width), np.float32),
        cause=np.empty((most_channels, width), np.int32),
        last=np.full(target.size, -1, np.int32),
        previous=np.empty(len(target.held), np.int32),
    )
    room, used = -1, 4 * (source.start[high] - source.start[low]) * (old.agreement.size > 1)
    while used > room:  # twice only where most edges are parallel
        room = used
        out = Sent(
            partners=np.zeros((high - low, width), np.int32),
            probability=np.zeros((high - low, width), np.float32),
            told=np.zeros((channels.start[high] - channels.start[low], width), np.uint16),
            caused=np.zeros(target.size, np.int64),
            kinds=np.empty((room, 2), np.int32),
            amounts=np.empty(room, np.float32),
        )
        used = _send(low, high, graphs, old, standing, floor, scratch, out)
    return out._replace(kinds=out.kinds[:used], amounts=out.amounts[:used])


def deliver(low: int, high: int, channels: Channels, told: Ints) -> tuple[Ints, Floats]:
    """A range of nodes' rows of `Messages.beliefs`, and each node's sum, from all that is told."""
    beliefs = np.empty_like(told[channels.start[low] : channels.start[high]])
    heard = np.empty(high - low, np.float32)
    _deliver(low, high, channels, told, beliefs, heard)
    return beliefs, heard


@kernel
def _deliver(low: int, high: int, channels: Channels, told: Any, beliefs: Any, heard: Any) -> None:
    first = channels.start[low]
    for u in range(low, high):
        total = 0
        for channel in range(channels.start[u], channels.start[u + 1]):
            prefetch(told[channels.reverse[min(channel + 32, len(told) - 1)]], 0)
            for place in range(told.shape[1]):
                beliefs[channel - first, place] = told[channels.reverse[channel], place]
                total += beliefs[channel - first, place]
        heard[u - low] = total / WHOLE


@inner
def _insert(items: Any, scores: Any, length: int, item: int, score: float) -> int:
    """Put an item into a list kept sorted from best to worst, and return its new length."""
    if length == len(items) and score <= scores[length - 1]:
        return length
    place = min(length, len(items) - 1)
    while place and scores[place - 1] < score:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
    return min(length + 1, len(items))


@inner
def _trace(
    a: int,
    b: int,
    place: int,
    probability: float,
    graphs: Graphs,
    old: Messages,
    scratch: _Scratch,
    out: Sent,
    used: int,
) -> int:
    """Find what each of a's channels added to the sums of (a, b), and tally the kinds that met."""
    source, channels, target = graphs.source, graphs.channels, graphs.target
    first, width, agreement = target.start[b], len(scratch.claims), old.agreement
    for half in range(target.start[b + 1] - first):
        v = target.table[target.held[first + half]].neighbour
        scratch.previous[half], scratch.last[v] = scratch.last[v], half
    for half in range(source.start[a], source.start[a + 1]):
        prefetch(scratch.last, ask_ahead(half, source, old.partners))
        ours, channel = source.table[source.held[half]], channels.of_held[half] - channels.start[a]
        for column in range(width):
            belief = STEP * np.float32(old.beliefs[channels.of_held[half], column])
            if belief == 0:
                continue
            v = old.partners[ours.neighbour, column]
            other = scratch.last[v]
            if other >= 0 and belief > scratch.strongest[channel, place]:
                scratch.strongest[channel, place], scratch.cause[channel, place] = belief, v
            while other >= 0:
                theirs, row = target.table[target.held[first + other]], channel * width + place
                add_shared(scratch.received, row, belief, ours, theirs, agreement)
                if agreement.size > 1 and belief * probability > LEAST_TALLY:
                    if used < len(out.amounts):
                        out.kinds[used, 0], out.kinds[used, 1] = ours.kind, theirs.kind
                        out.amounts[used] = belief * probability
                    used += 1
                other = scratch.previous[other]
    for t in target.held[first : target.start[b + 1]]:
        scratch.last[target.table[t].neighbour] = -1
    return used


@inner
def _name_partners(standing: Standing, floor: float, scratch: _Scratch, out: Sent) -> None:
    candidates, claims = standing.candidates, standing.claims
    for node in range(len(out.partners)):
        total, named = 1.0, np.int64(0)
        for row in range(candidates.start[node], candidates.start[node + 1]):
            total += claims[row]
        for row in range(candidates.start[node], candidates.start[node + 1]):
            if claims[row] >= floor * total:
                named = _insert(scratch.rows[node], scratch.claims, named, row, claims[row])
        for place in range(named):
            out.partners[node, place] = candidates.targets[scratch.rows[node, place]]
            out.probability[node, place] = scratch.claims[place] / total


@kernel
def _send(
    low: int,
    high: int,
    graphs: Graphs,
    old: Messages,
    standing: Standing,
    floor: float,
    scratch: _Scratch,
    out: Sent,
) -> np.int64:
    """Return the number of tallies. Those past the room in `out` are not written."""
    channels, candidates, weights = graphs.channels, standing.candidates, standing.weights
    ours, theirs, target = standing.source_ends, standing.target_ends, graphs.target
    used, width, last = np.int64(0), len(scratch.claims), high - low - 1
    _name_partners(standing, floor, scratch, out)
    for a in range(low, high):
        node, rest, named = a - low, 1.0, 0
        prefetch(target.start, out.partners[min(node + 6, last), 0])
        prefetch(theirs, out.partners[min(node + 6, last), 0])
        prefetch(target.held, target.start[out.partners[min(node + 4, last), 0]])
        soon = out.partners[min(node + 2, last), 0]
        for t in target.held[target.start[soon] : target.start[soon + 1]][:16]:
            prefetch(target.table, t)
        for row in range(candidates.start[node], candidates.start[node + 1]):
            rest += standing.claims[row]
        while named < width and scratch.rows[node, named] >= 0:
            named += 1
        for place in range(named):
            row, b = scratch.rows[node, place], out.partners[node, place]
            rest -= standing.claims[row]
            used = _trace(
                a, b, place, out.probability[node, place], graphs, old, scratch, out, used
            )
            features = describe(candidates.sums[row], NOTHING, ours[a], theirs[b])
            scratch.whole[place] = weigh(features, weights)

        for channel in range(channels.start[a + 1] - channels.start[a] if named else 0):
            total = max(rest, 1.0)
            for place in range(named):
                row, lost = scratch.rows[node, place], scratch.received[channel * width + place]
                claim, b = np.float64(standing.claims[row]), candidates.targets[row]
                if lost[0] > 0 and not standing.settled[row]:
                    part = lost[0], lost[1], lost[2], lost[3]
                    features = describe(candidates.sums[row], part, ours[a], theirs[b])
                    change = min(weigh(features, weights) - scratch.whole[place], 0.0)
                    logit = np.float64(standing.logits[row])
                    claim *= bounded_odds(logit + change) / bounded_odds(logit)
                scratch.claims[place] = claim
                total += claim
                for column in range(SUMS):
                    lost[column] = 0
            told = out.told[channels.start[a] - channels.start[low] + channel]
            for place in range(named):
                belief = scratch.claims[place] / total
                if belief >= floor:
                    told[place] = np.int32(WHOLE * belief + 0.5)
                if scratch.strongest[channel, place] > 0:
                    caused = np.int64(UNIT * (out.probability[node, place] - belief))
                    if caused:
                        out.caused[scratch.cause[channel, place]] += caused
                    scratch.strongest[channel, place] = 0
    return used
