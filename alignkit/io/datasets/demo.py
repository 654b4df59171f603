"""The synthetic `demo`: an invented world, described twice with gaps and other spellings."""

from collections import Counter
from itertools import product

import numpy as np
import polars as pl

from alignkit.core.graph import LABELS, Graph
from alignkit.io.datasets.protocol import Dataset

NODE_SHARE, EDGE_SHARE = 0.92, 0.8

_GIVEN = "Ada Bruno Clara Dmitri Elif Farid Greta Hugo Ines Jonas Kaia Lucas Mira Nils Olga Pavel"
_STEMS = "Ash Birch Cold Dun Elm Fern Glen Hart Iron Kings Lark Moss North Oak Pike Rook Stone Wren"
_ENDS = "bridge brook bury dale field ford gate haven mere stead wick worth"
_TRADES = "Press Foundry Mills Instruments Shipping Looms Glassworks Bank"
_MOODS = "Silent Last Golden Broken Distant Hidden Winter Burning Narrow Patient Second Hollow Pale"
_THINGS = "Harbour Orchard Letter Compass River Lantern Garden Voyage Mirror Bridge Tide Road Clock"

# (the source's name, the target's, the kinds of head and tail, edges for each head)
_RELATIONS = (
    ("born_in", "birthPlace", "person", "town", 0.9),
    ("lives_in", "residence", "person", "town", 0.7),
    ("works_for", "employer", "person", "firm", 1.0),
    ("knows", "acquaintance", "person", "person", 2.0),
    ("written_by", "author", "book", "person", 1.8),
    ("published_by", "publisher", "book", "firm", 1.0),
    ("set_in", "setting", "book", "town", 1.0),
    ("cites", "reference", "book", "book", 1.0),
    ("based_in", "headquarters", "firm", "town", 1.0),
    ("supplies", "customer", "firm", "firm", 1.0),
    ("borders", "neighbour", "town", "town", 1.5),
)


def demo() -> Dataset:
    """The same two graphs on every call."""
    rng = np.random.RandomState(0)  # unlike a Generator's, its stream never changes with NumPy
    names, nodes = _entities(rng)
    edges = []
    for kind, (_, _, head, tail, rate) in enumerate(_RELATIONS):
        count = round(rate * len(nodes[head]))
        heads = np.resize(rng.permutation(nodes[head]), count)
        fame = np.arange(3, 3 + len(nodes[tail])) ** -0.5
        tails = rng.choice(nodes[tail], count, p=fame / fame.sum())
        edges.append(np.c_[heads, np.full(count, kind), tails])
    world = np.concatenate(edges)

    graphs, members = [], []
    for side, site in enumerate(("atlas", "registry")):
        listed = rng.rand(len(names)) < NODE_SHARE
        seen = world[listed[world[:, ::2]].all(1) & (rng.rand(len(world)) < EDGE_SHARE)]
        seen = seen[seen[:, 0] != seen[:, 2]]
        own = np.unique(seen[:, ::2])
        heads, tails = np.searchsorted(own, seen[:, ::2]).T
        labels = [names[node][side] for node in own]
        slugs = ["_".join(label.replace(",", "").split()) for label in labels]
        graph = Graph(
            [f"https://{site}.example/synthetic/{slug}" for slug in _numbered(slugs)],
            heads,
            tails,
            seen[:, 1],
            [relation[:2][side] for relation in _RELATIONS],
            directed=True,
            labels=pl.DataFrame([range(len(own)), labels], LABELS, orient="col"),
        )
        graphs.append(graph)
        members.append(own)
    _, sources, targets = np.intersect1d(members[0], members[1], return_indices=True)
    # With the usual 30%, graphs this small would leave a learning handler too few trusted pairs.
    pairs = rng.permutation(np.c_[sources, targets])
    half = len(pairs) // 2
    return Dataset(graphs[0], graphs[1], pairs, own_split=(pairs[:half], pairs[half:]))


def _entities(rng: np.random.RandomState) -> tuple[list[tuple[str, str]], dict[str, range]]:
    """Each entity's name on both sides, and the entities of each kind."""
    places = " ".join(map("".join, product(_STEMS.split(), _ENDS.split())))
    kinds = {
        "person": (520, _GIVEN, places, "{0} {1}", ("{1}, {0}", "{0[0]}. {1}", "{0} {3}")),
        "town": (90, _STEMS, _ENDS, "{0}{1}", ("{0}{1} Town", "New {2}{3}")),
        "firm": (130, places, _TRADES, "{0} {1}", ("{0} Ltd", "{0[0]}{1[0]} Group", "{2} {1}")),
        "book": (160, _MOODS, _THINGS, "The {0} {1}", ("{0} {1}, The", "A {2} Tale")),
    }
    names: list[tuple[str, str]] = []
    nodes = {}
    for kind, (count, first, second, plain, variants) in kinds.items():
        parts = list(product(first.split(), second.split()))
        nodes[kind] = range(len(names), len(names) + count)
        for choice in rng.choice(len(parts), count, replace=False):
            # Fields 2 and 3 are another entity's words: a change of name, which misleads.
            words = (*parts[choice], *parts[rng.randint(len(parts))])
            other = (plain, *variants)[rng.randint(1 + len(variants))]
            names.append((plain.format(*words), other.format(*words)))
    return names, nodes


def _numbered(slugs: list[str]) -> list[str]:
    """Tell namesakes apart."""
    seen: Counter[str] = Counter()
    ids = []
    for slug in slugs:
        seen[slug] += 1
        ids.append(slug if seen[slug] == 1 else f"{slug}_{seen[slug]}")
    return ids
