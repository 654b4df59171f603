import pytest

from alignkit.core.registry import Registry
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import ROLES, DataOptions


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def loader(tmp_path, registry):
    """A role is text, bytes, (file name, either) or an object. Other keywords are options."""

    def build(**given):
        keys, objects = {}, {}
        for key, value in given.items():
            is_role = key in ROLES
            if is_role and isinstance(value, str | bytes):
                value = (f"{key}.txt", value)
            if is_role and isinstance(value, tuple):
                name, content = value
                content = content.encode() if isinstance(content, str) else content
                (tmp_path / name).write_bytes(content)
                keys[key] = tmp_path / name
            else:
                (objects if is_role else keys)[key] = value
        return Loader(DataOptions(**keys), objects, registry)

    return build


@pytest.fixture
def graph(loader):
    return lambda source, **keys: loader(source=source, **keys).graph("source")


@pytest.fixture
def edges(graph):
    """A graph's edges in its ids, with the relation and the weight where it has them."""

    def read(source, **keys):
        found, rows = graph(source, **keys), set()
        for at, ends in enumerate(zip(found.heads, found.tails, strict=True)):
            row = [found.ids[end] for end in ends]
            row = row if found.directed else sorted(row)
            if found.relations:
                row.insert(1, found.relations[found.kinds[at]])
            rows.add(tuple(row if found.weights is None else [*row, float(found.weights[at])]))
        assert len(rows) == len(found.heads)
        return rows

    return read


@pytest.fixture
def inputs(loader):
    """Inputs whose graphs are, unless given, the paths a-b-c and x-y-z."""
    return lambda **given: loader(**{"source": "a b\nb c", "target": "x y\ny z", **given}).inputs()


@pytest.fixture
def seeds(inputs):
    """The seeds in their ids, each with its prior or None."""

    def read(given, **keys):
        problem = inputs(seeds=given, **keys).problem
        return {
            (problem.source.ids[u], problem.target.ids[v]): round(p, 4) if p == p else None
            for (u, v), p in zip(problem.seeds.pairs, problem.seeds.prior.tolist(), strict=True)
        }

    return read
