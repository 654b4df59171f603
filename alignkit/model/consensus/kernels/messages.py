"""Cavity messages: what each node tells each neighbour, without what that neighbour told it.

Without this, a wrong pair raises its neighbours, they vouch for it in turn, and it never leaves.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.model.consensus.kernels.compiling import inner, kernel, over_ranges, prefetch
from alignkit.model.consensus.kernels.features import NOTHING, Ends, bounded_odds, describe, weigh
from alignkit.model.consensus.kernels.search import (
    SUMS,
    Candidates,
    Graphs,
    Messages,
    add_shared,
    ask_ahead,
)

UNIT = 2**20
LEAST_TALLY = 0.05  # a fainter meeting of two kinds of edge is not counted


class Standing(NamedTuple):
    """How P candidates stand after a round.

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
    """New messages, and what was counted on the way.

    Attributes:
        probabilities: (n1, n2) the probabilities of the pairs that the messages speak of.
        heard: (n1,) the sum of the beliefs that each source node is sent.
        caused: (n2,) how much of its neighbours' probability each target node has itself caused.
        shared: (kinds, kinds') the expected number of edges that join matched pairs on both sides.
    """

    messages: Messages
    probabilities: sp.csr_array
    heard: Floats
    caused: Floats
    shared: sp.csr_array


class _Scratch(NamedTuple):
    rows: Ints  # (W,) the candidates that the node speaks of
    claims: Floats  # (W,)
    whole: Floats  # (W,) the part of their logits that `describe` gives
    received: Floats  # (channels x W, 4) what each channel added to each of them
    strongest: Floats  # (channels, W) the greatest belief that did so
    cause: Ints  # (channels, W) and its target
    last: Ints  # (n2,) with `previous`, a chain of the half-edges from a partner to each target
    previous: Ints


class _Output(NamedTuple):
    messages: Messages
    probability: Floats  # (n1, W)
    caused: Ints  # in units of 1 / UNIT, so that its sums do not depend on the number of cores
    kinds: Ints  # (room, 2) with `amounts`, the entries of `Sent.shared`
    amounts: Floats


def send(graphs: Graphs, old: Messages, standing: Standing, floor: float) -> Sent:
    """Beliefs below `floor` are not sent. `old` are the messages that gave the candidates."""
    source, channels, target = graphs
    width, agreement = old.partners.shape[1], old.agreement
    new = Messages(np.zeros_like(old.partners), np.zeros(old.beliefs.shape, np.float32), agreement)
    probability = np.zeros(old.partners.shape, np.float32)
    most_held = int(np.diff(target.start).max())

    def work(low: int, high: int) -> tuple[Ints, Ints, Floats]:
        most_channels = int(np.diff(channels.start[low : high + 1]).max())
        scratch = _Scratch(
            rows=np.empty(width, np.int32),
            claims=np.empty(width),
            whole=np.empty(width),
            received=np.zeros((most_channels * width, SUMS), np.float32),
            strongest=np.zeros((most_channels, width), np.float32),
            cause=np.empty((most_channels, width), np.int32),
            last=np.full(target.size, -1, np.int32),
            previous=np.empty(most_held, np.int32),
        )
        room = 4 * (source.start[high] - source.start[low]) * (agreement.size > 1)
        tallies = np.empty((room, 2), np.int32), np.empty(room, np.float32)
        out = _Output(new, probability, np.zeros(target.size, np.int64), *tallies)
        used = _send(low, high, graphs, old, standing, floor, scratch, out)
        return out.caused, out.kinds[:used], out.amounts[:used]

    caused, kinds, amounts = zip(*over_ranges(work, source.size), strict=True)
    shared = sp.csr_array(
        (np.concatenate(amounts), tuple(np.concatenate(kinds).T)), agreement.shape
    )
    rows = np.arange(0, probability.size + 1, width)
    probabilities = sp.csr_array(
        (probability.ravel(), new.partners.ravel(), rows), (source.size, target.size), copy=True
    )
    probabilities.eliminate_zeros()
    heard = np.r_[0, np.cumsum(new.beliefs @ np.ones(width, np.float32), dtype=float)][
        channels.start
    ]
    return Sent(
        new, probabilities, np.diff(heard).astype(np.float32), np.sum(caused, axis=0) / UNIT, shared
    )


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
    graphs: Graphs,
    old: Messages,
    scratch: _Scratch,
    out: _Output,
    used: int,
) -> int:
    """Find what each of a's channels added to the sums of (a, b), and tally the kinds that met."""
    source, channels, target, agreement = (
        graphs.source,
        graphs.channels,
        graphs.target,
        old.agreement,
    )
    first, width = target.start[b], len(scratch.rows)
    for half in range(target.start[b + 1] - first):
        v = target.neighbour[target.held[first + half]]
        scratch.previous[half], scratch.last[v] = scratch.last[v], half
    for half in range(source.start[a], source.start[a + 1]):
        ask_ahead(half, source, target, old.partners)
        s, channel = source.held[half], channels.of_held[half] - channels.start[a]
        for column in range(width):
            belief = old.beliefs[channels.of_held[half], column]
            if belief == 0:
                continue
            v = old.partners[source.neighbour[s], column]
            other = scratch.last[v]
            if other >= 0 and belief > scratch.strongest[channel, place]:
                scratch.strongest[channel, place], scratch.cause[channel, place] = belief, v
            while other >= 0:
                t, row = target.held[first + other], channel * width + place
                add_shared(scratch.received, row, belief, source, s, target, t, agreement)
                amount = belief * out.probability[a, place]
                if amount > LEAST_TALLY and used < len(out.amounts):
                    out.kinds[used, 0], out.kinds[used, 1] = source.kind[s], target.kind[t]
                    out.amounts[used] = amount
                    used += 1
                other = scratch.previous[other]
    for t in target.held[first : target.start[b + 1]]:
        scratch.last[target.neighbour[t]] = -1
    return used


@kernel
def _send(
    low: int,
    high: int,
    graphs: Graphs,
    old: Messages,
    standing: Standing,
    floor: float,
    scratch: _Scratch,
    out: _Output,
) -> np.int64:
    channels, candidates, weights = graphs.channels, standing.candidates, standing.weights
    ours, theirs = standing.source_ends, standing.target_ends
    used, width = np.int64(0), len(scratch.rows)
    for a in range(low, high):
        total, named = 1.0, np.int64(0)
        for row in range(candidates.start[a], candidates.start[a + 1]):
            total += standing.claims[row]
        for row in range(candidates.start[a], candidates.start[a + 1]):
            if standing.claims[row] >= floor * total:
                named = _insert(scratch.rows, scratch.claims, named, row, standing.claims[row])
        for channel in range(channels.start[a], channels.start[a + 1] if named else 0):
            prefetch(out.messages.beliefs[channels.reverse[channel]], 0)
        rest = total
        for place in range(named):
            row = scratch.rows[place]
            b = out.messages.partners[a, place] = candidates.targets[row]
            out.probability[a, place] = standing.claims[row] / total
            rest -= standing.claims[row]
            used = _trace(a, b, place, graphs, old, scratch, out, used)
            features = describe(candidates.sums[row], NOTHING, ours, a, theirs, np.int64(b))
            scratch.whole[place] = weigh(features, weights)

        for channel in range(channels.start[a + 1] - channels.start[a] if named else 0):
            total = max(rest, 1.0)
            for place in range(named):
                row, lost = scratch.rows[place], scratch.received[channel * width + place]
                claim, b = standing.claims[row], candidates.targets[row]
                if lost[0] > 0 and not standing.settled[row]:
                    part = lost[0], lost[1], lost[2], lost[3]
                    features = describe(candidates.sums[row], part, ours, a, theirs, np.int64(b))
                    change = min(weigh(features, weights) - scratch.whole[place], 0.0)
                    logit = np.float64(standing.logits[row])
                    claim *= bounded_odds(logit + change) / bounded_odds(logit)
                scratch.claims[place] = claim
                total += claim
                for column in range(SUMS):
                    lost[column] = 0
            for place in range(named):
                belief = scratch.claims[place] / total
                if belief >= floor:
                    out.messages.beliefs[channels.reverse[channels.start[a] + channel], place] = (
                        belief
                    )
                if scratch.strongest[channel, place] > 0:
                    caused = UNIT * (out.probability[a, place] - belief)
                    out.caused[scratch.cause[channel, place]] += np.int64(caused)
                    scratch.strongest[channel, place] = 0
    return used
