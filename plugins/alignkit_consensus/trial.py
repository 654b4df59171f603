"""One run of consensus, from which some seeds are hidden."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Mask
from alignkit_consensus import context
from alignkit_consensus.candidates import SUMS, Candidates, Messages, search
from alignkit_consensus.competition import compete
from alignkit_consensus.features import Ends, features, logits_and_odds
from alignkit_consensus.fitting import Choices, HeldOut, Noise
from alignkit_consensus.messages import Standing, send
from alignkit_consensus.setting import Setting
from alignkit_consensus.slots import offsets

CERTAIN = 1e12  # the greatest odds
MOST_UNFOUND = 30  # how many typical unfound pairs one unfound seed can be worth
WEAK_VOTE = 5
SURE, SURE_LOGIT = 0.995, 5.0  # a pair above both has no need of a full search
# Counted in full, nodes without a partner would make the confidence too low for all that have one.
PARTNERLESS_WEIGHT = 0.6


class Trial:
    """Alternate `look` and `decide`. `hidden` (M,) says which seeds have no vote."""

    def __init__(self, setting: Setting, hidden: Mask, number: int) -> None:
        self.setting, self.hidden = setting, hidden
        self.rng = np.random.default_rng([setting.seed, number])
        self.messages = Messages(
            np.zeros((setting.shape[0], setting.width), np.int32),
            np.zeros((len(setting.links.reverse), setting.width), np.float32),
        )
        self.agreement: Floats = np.ones(setting.kinds, np.float32)
        self.ends = self._ends(np.zeros(setting.shape[0]), np.zeros(setting.shape[1]))
        self.weights = setting.defaults.astype(np.float32)
        # At first the seeds are the only candidates, and an untrusted one has even odds.
        order = np.argsort(setting.pairs[:, 0], kind="stable")
        sources, targets = np.ascontiguousarray(setting.pairs[order].T)
        count = len(order)
        sums, nowhere = np.zeros((count, SUMS), np.float32), np.zeros(count, bool)
        self.candidates = Candidates(
            offsets(sources, setting.shape[0]), sources, targets, sums, nowhere, order
        )
        claims = (np.where(setting.trusted, CERTAIN, 1.0) * ~(hidden | setting.weak))[order]
        self.standing = Standing(np.zeros(count, np.float32), claims, ~nowhere)
        self.sure = np.full(setting.shape[0], -1, np.int32)
        self.matched = float((claims / (1 + claims)).sum())

    def look(self) -> None:
        """Pass beliefs to neighbours, and find the candidates that they suggest."""
        setting, sides = self.setting, self.setting.sides
        graphs = setting.source, setting.links, setting.target
        sent = send(
            *graphs,
            self.messages,
            self.agreement,
            self.candidates,
            self.standing,
            self.ends,
            self.weights,
            setting.floor,
        )
        self.messages = sent.messages
        if setting.typed:
            self.agreement = context.agreement(sides, sent.shared, sent.beliefs)
        self.masses = sent.beliefs.sum(1), sent.beliefs.sum(0)
        self.ends = self._ends(sent.heard, sides[1].adjacency @ self.masses[1] - sent.echo)
        self.candidates = search(
            *graphs,
            self.messages,
            self.agreement,
            setting.proposals,
            self.sure,
            setting.count,
            setting.budget,
        )
        self.candidates.found[self.candidates.proposed[setting.name_proposals]] = True
        self.seed_rows = self.candidates.proposed[setting.seed_proposals]

        sketches = []
        if "region" in setting.sketches:
            sketches.append(
                context.regions(sides, sent.beliefs, setting.labels(setting.shape[1], self.rng))
            )
        if "profile" in setting.sketches:
            sketches.append(
                context.profiles(sides, sent.shared, setting.labels(setting.kinds[1], self.rng))
            )
        pairs = self.candidates.sources, self.candidates.targets
        self.extras = context.extra_features(*pairs, sketches, setting.likeness)

    def decide(self, weights: Floats, noise: Noise) -> None:
        """Weigh the candidates and let them compete."""
        setting, candidates, rows = self.setting, self.candidates, self.seed_rows
        self.weights = weights.astype(np.float32)
        pairs = candidates.sources, candidates.targets
        logits, odds = logits_and_odds(
            *pairs, candidates.sums, self.extras, self.ends, self.weights
        )

        unvoted = np.where(candidates.found[rows], odds[rows], self._unfound_odds(odds))
        odds *= candidates.found
        prior = noise.prior(setting.hint)
        vote = prior / (1 - prior) / noise.chance(*self._chances())
        vote[setting.weak] = np.minimum(vote[setting.weak], WEAK_VOTE)
        odds[rows] = np.minimum(unvoted * (1 + vote * ~self.hidden), CERTAIN)

        certain = rows[setting.trusted & ~self.hidden]
        for nodes, size in zip(pairs, setting.shape, strict=True) if len(certain) else ():
            odds *= (np.bincount(nodes[certain], minlength=size) == 0)[nodes]
        odds[certain] = CERTAIN
        odds[candidates.proposed[setting.forbidden_proposals]] = 0
        self.outcome = compete(candidates.start, candidates.targets, odds, setting.shape[1])
        settled = ~candidates.found | ("echo" in setting.options.without)
        settled[certain] = True
        self.standing = Standing(logits, self.outcome.claims, settled)
        self.matched = float(self.outcome.probability.sum())

        # Hidden seeds keep all their rivals, for the weights are fitted on those.
        rows = np.flatnonzero((self.outcome.probability > SURE) & (logits > SURE_LOGIT))
        self.sure[:] = -1
        self.sure[candidates.sources[rows]] = candidates.targets[rows]
        self.sure[setting.pairs[self.hidden, 0]] = -1

    def held_out(self) -> HeldOut:
        rows, hidden = self.seed_rows, self.hidden
        columns = (
            self.outcome.probability[rows],
            *self._chances(),
            self.setting.hint,
            self.setting.trusted,
        )
        return HeldOut(*(column[hidden] for column in columns))  # type: ignore[arg-type]

    def choices(self, side: int, right: Floats, early: bool) -> Choices:
        """The candidates among which one end of each hidden seed had to choose.

        In an `early` round, the share of nodes matched says nothing yet about who has a partner,
        unless names have proposed candidates all over the graph.
        """
        candidates, ends = self.candidates, self.setting.pairs[self.hidden, side]
        nodes = (candidates.sources, candidates.targets)[side]
        rows = np.flatnonzero(
            np.bincount(ends, minlength=self.setting.shape[side]).astype(bool)[nodes]
        )
        rows = rows[candidates.found[rows] & (self.outcome.claims[rows] > 0)]
        rows = rows[np.argsort(nodes[rows], kind="stable")]
        low, high = (np.searchsorted(nodes[rows], ends, edge) for edge in ("left", "right"))  # type: ignore[call-overload]
        group = np.repeat(np.arange(len(ends)), high - low)
        rows = rows[np.arange(len(group)) + (high - np.cumsum(high - low))[group]]
        free = (self.outcome.target_free, self.outcome.source_free)[side][rows]
        own = features(
            candidates.sources[rows], candidates.targets[rows], candidates.sums[rows], self.ends
        )
        chosen = rows == self.seed_rows[self.hidden][group]
        table = np.c_[own, self.extras[rows]]
        cautious = 10 / (20 + len(self.hidden))  # few seeds cannot rule out partnerless nodes
        unknown = early and not len(self.setting.name_proposals)
        odds = cautious if unknown else max(self._partnerless(side, right), cautious)
        partnerless = np.full(len(ends), odds)
        return Choices(table, np.log(free + 1e-6), group, chosen, np.arange(len(ends)), partnerless)

    def _partnerless(self, side: int, right: Floats) -> float:
        """The odds that a node of one graph has no partner, among nodes placed like the seeds.

        Hidden seeds that are right all have one. If other nodes with as many matched neighbours
        are matched half as often as they are, half of those have none. Compared by degree, nodes
        that the matches have not reached yet would count too, and caution would halt the spread.
        """
        size, ends = self.setting.shape[side], self.setting.pairs[self.hidden, side]
        nodes = (self.candidates.sources, self.candidates.targets)[side]
        mass = np.bincount(nodes, self.outcome.probability, size)
        grade = (2 * np.log2(self.ends[side].placed + 1)).astype(int)
        others = np.bincount(self.setting.pairs[:, side], minlength=size) == 0
        usual = (np.bincount(grade, mass * others) + 1) / (np.bincount(grade, others) + 1)
        share = (right @ usual[grade[ends]] + 1) / (right @ mass[ends] + 1)
        return float(PARTNERLESS_WEIGHT * (1 / max(share, 0.1) - 1))

    def beliefs(self) -> sp.csr_array:
        rows = self.outcome.probability, self.candidates.targets, self.candidates.start
        return sp.csr_array(rows, self.setting.shape).sorted_indices()

    def _ends(self, ours: Floats, theirs: Floats) -> tuple[Ends, Ends]:
        counted = "missing" not in self.setting.options.without
        source, target = (
            Ends(
                (np.maximum(placed, 0) * counted).astype(np.float32),
                slots.reach,
                slots.log_degree,
            )
            for placed, slots in ((ours, self.setting.source), (theirs, self.setting.target))
        )
        return source, target

    def _unfound_odds(self, odds: Floats) -> Floats:
        """(M,) the odds of each seed, were it among the pairs that the search did not find.

        "No match" has odds 1 and stands for all of those. A seed gets a share of that, by how it
        compares with random pairs of unmatched nodes.
        """
        candidates = self.candidates
        rows = candidates.proposed[self.setting.random_proposals]
        rows = rows[~candidates.found[rows]]
        ours, theirs = (1.01 - mass.clip(0, 1) for mass in self.masses)
        weights = ours[candidates.sources[rows]] * theirs[candidates.targets[rows]]
        typical = (weights @ odds[rows] + 1e-30) / (weights.sum() + 1e-30)
        unmatched = np.maximum(np.subtract(self.setting.shape, self.matched), 0) + 1
        return np.minimum(odds[self.seed_rows] / typical, MOST_UNFOUND) / np.sqrt(unmatched.prod())

    def _chances(self) -> tuple[Floats, Floats]:
        """(M,) how likely a wrong seed is to be each seed's pair, drawn at random or nearby."""
        setting = self.setting
        random = np.full(len(setting.pairs), 1 / np.sqrt(np.prod(setting.shape, dtype=float)))
        listed = np.diff(self.candidates.start)[setting.pairs[:, 0]]
        return random, self.candidates.found[self.seed_rows] / listed
