"""A run's tables by node number, with what `explain`, `review` and the report ask of any pair."""

from functools import cached_property

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.core.pairs import among, rows_of
from alignkit.fields.names import folded, names_of
from alignkit.model.matching import Contributions
from alignkit.results.result import Result
from alignkit.review.neighbours import AGREEING, CONFLICTING, Neighbourhoods
from alignkit.review.reasons import REAL_RIVAL, contested, rival_costs

VERDICTS = ("candidate", "match", "kept seed", "rejected seed", "trusted", "answered no")
NAME_LENGTH = 120
CANDIDATES = 3  # of each source


class ResultIndex:
    """`matches` (K, 2) and `seeds` (M, 2) are in the order of the run's tables."""

    def __init__(self, run: Result) -> None:
        self.run, self.problem = run, run.problem
        self.ids = [graph.id_column for graph in run.problem.graphs]
        self.matches, self.seeds = run.match_pairs, run.pairs(run.seeds)
        self.confidence = run.matches["confidence"].to_numpy()
        self.rejected = (run.seeds["verdict"] == "rejected").to_numpy()

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.problem, self.matches)

    @cached_property
    def candidates(self) -> tuple[Ints, Ints, Floats]:
        """Each source's best few: their pairs (C, 2), ranks and scores."""
        ranks, scores = (self.run.candidates[name].to_numpy() for name in ("rank", "score"))
        best = ranks <= CANDIDATES
        return self.run.candidate_pairs[best], ranks[best], scores[best]

    @cached_property
    def names(self) -> list[pl.Series]:
        return list(map(node_names, self.problem.graphs))

    def rival_costs(self, shares: Contributions) -> Floats:
        """(P,) the log-odds that real rivals cost each of the run's explained pairs."""
        offset, owner = [0, self.problem.shape[0]], np.repeat([0, 1], self.problem.shape)
        likely = self.run.likely_pairs(REAL_RIVAL)[0] + offset
        nodes = np.arange(len(owner))
        return rival_costs(shares, contested(shares.pairs + offset, likely, owner, nodes))

    def verdicts(self, pairs: Ints) -> tuple[Ints, Floats]:
        """Each pair's index into `VERDICTS`, and its confidence: NaN where the run gave none."""
        match, seed = rows_of(pairs, self.matches), rows_of(pairs, self.seeds)
        codes = {"kept": 2, "rejected": 3, "trusted": 4}
        verdicts = self.run.seeds["verdict"].replace_strict(codes, return_dtype=pl.Int64).to_numpy()
        verdict = np.where(seed >= 0, np.append(verdicts, 0)[seed], match >= 0)
        verdict[among(pairs, self.problem.forbidden)] = VERDICTS.index("answered no")
        as_seed = np.append(self.run.seeds["confidence"].to_numpy(), np.nan)[seed]
        return verdict, np.where(match >= 0, np.append(self.confidence, np.nan)[match], as_seed)

    def describe(self, pairs: Ints) -> pl.DataFrame:
        """A row for each pair: its ids and names, what the run made of it, and its evidence."""
        verdicts, confidence = self.verdicts(pairs)
        counts = self.neighbourhoods.counts(pairs)
        names = [self.names[side].gather(pairs[:, side]) for side in (0, 1)]
        columns = {
            "source": self.ids[0].gather(pairs[:, 0]),
            "target": self.ids[1].gather(pairs[:, 1]),
            "source_name": names[0],
            "target_name": names[1],
            "verdict": pl.Series(VERDICTS).gather(verdicts),
            "confidence": confidence,
            "agreeing": counts[0, AGREEING],
            "conflicting": counts[:, CONFLICTING].sum(0),
            "name_similarity": name_similarity(*names),
        }
        return pl.DataFrame(columns, nan_to_null=True)


def node_names(graph: Graph) -> pl.Series:
    """What a person would call each node; null if it has only a serial number or a hash."""
    if graph.on_disk and (graph.height("labels") or graph.height("literals")):  # or ids name them
        return pl.concat(map(_node_names, graph.parts()))
    return _node_names(graph)


def _node_names(graph: Graph) -> pl.Series:
    main = (names := names_of(graph)).filter(np.diff(names["node"].to_numpy(), prepend=-1) > 0)
    texts = main["text"].str.replace_all(r"[_\s--[ ]]", " ").str.slice(0, NAME_LENGTH)
    return pl.repeat(None, graph.size, dtype=pl.String, eager=True).scatter(main["node"], texts)


def name_similarity(ours: pl.Series, theirs: pl.Series) -> Floats:
    """A sheet's column to sort by, which any pair has under any recipe. NaN without two names."""
    from rapidfuzz import fuzz, process

    texts = (pl.select(folded(pl.lit(names))).to_series().to_list() for names in (ours, theirs))
    ratios = process.cpdist(*texts, scorer=fuzz.token_sort_ratio, dtype=np.float64)
    return np.where(ours.is_null() | theirs.is_null(), np.nan, ratios / 100)
