"""New records and nodes against stored runs."""

import shutil

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.core import mapped
from alignkit.fields.indexes import folding
from alignkit.fields.names import folded

pytestmark = pytest.mark.xdist_group("lookup")
SIZE, NEW = 120, 20


def words(rng, length):
    return ["".join(own) for own in rng.choice(list("abcdefghiklmnoprstu"), (SIZE, length))]


@pytest.fixture(scope="module")
def people():
    """The last two are namesakes, and dates have their month first."""
    rng = np.random.default_rng(0)
    names = [f"{a} {b}" for a, b in zip(words(rng, 5), words(rng, 7), strict=True)]
    days = zip(rng.integers(1, 13, SIZE), rng.integers(1, 29, SIZE), range(SIZE), strict=True)
    return pl.DataFrame(
        {
            "id": [f"p{row}" for row in range(SIZE)],
            "name": [*names[:-1], names[-2]],
            "street": words(rng, 9),
            "born": [f"{month:02}/{day:02}/{1880 + year}" for month, day, year in days],
            "tax_id": [f"TX-{number}" for number in rng.integers(10**7, 10**8, SIZE)],
        }
    )


@pytest.fixture(scope="module")
def solved(people):
    target = people.with_columns(pl.col("street").str.slice(1))
    problem = alignkit.load_problem(people.head(SIZE - NEW), target)
    return alignkit.solve(problem, overrides=["fields.never_differ=tax_id"])


@pytest.fixture(scope="module")
def run(solved, tmp_path_factory):
    return solved.save(tmp_path_factory.mktemp("lookup") / "run")


def test_new_rows_are_found_alike_alone_together_and_in_memory(people, solved, run):
    new = people.tail(NEW)
    together = run.lookup(new, top=1)
    assert together["candidate"].equals(new["id"], check_names=False)
    assert together["confidence"].min() > 0.9
    assert together.equals(solved.lookup(new, top=1))
    alone = pl.concat(run.lookup(row, top=1) for row in new.to_dicts())
    assert np.allclose(alone.drop("query", "candidate"), together.drop("query", "candidate"))


def test_a_look_up_reads_no_stored_graph(people, run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    for path in [*folder.glob("state/source*"), *folder.glob("state/target*")]:
        path.unlink()
    assert alignkit.open_run(folder).lookup(people.row(-3, named=True))["candidate"][0] == "p117"

    register = folder / "state/register.bin"
    register.write_bytes(register.read_bytes()[:-100])
    with pytest.raises(alignkit.InputError, match=r"register\.bin.*Restore it"):
        alignkit.open_run(folder).lookup({"name": "x"})


def test_few_fields_leave_doubt_and_strangers_are_not_found(people, run):
    namesakes = run.lookup({"name": people["name"][-1]}, top=2)
    assert set(namesakes["candidate"]) == {"p118", "p119"}
    assert namesakes["confidence"].max() < 0.6
    stranger = run.lookup({"name": "maria bergstrom", "street": "long lane", "born": "01/02/1950"})
    assert stranger["confidence"].sum() < 0.3
    assert run.lookup({"name": "n/a"}).is_empty()


def test_a_code_is_found_however_it_is_written_and_its_rule_holds(people, run):
    row = people.row(-5, named=True)
    spaced = " ".join(row["tax_id"].lower())
    assert run.lookup({"tax_id": spaced})["candidate"].to_list() == [row["id"]]
    assert run.lookup(row | {"tax_id": "TX-1"}).is_empty()


def test_one_date_is_read_in_the_order_of_the_runs(people, run):
    row = people.filter(pl.col("born").str.contains(r"^0[1-5]/0[6-9]")).row(0, named=True)
    month, day, year = row["born"].split("/")
    shares = [
        run.lookup({"tax_id": row["tax_id"], "born": born})["born"][0]
        for born in (row["born"], f"{year}-{month}-{day}", f"{year}-{day}-{month}")
    ]
    assert shares[0] == shares[1] > shares[2]


def test_a_table_of_dates_alone_is_searched_by_equal_values(people):
    dates = people["id", "born"]
    run = alignkit.solve(alignkit.load_problem(dates.head(SIZE - NEW), dates))
    assert run.lookup({"born": people["born"][-1]})["candidate"].to_list() == ["p119"]


def test_neighbours_find_a_node_and_tell_namesakes_apart(people):
    ends = np.random.default_rng(0).integers(SIZE, size=(2, 6 * SIZE))
    edges = pl.DataFrame({"source": ends[0], "target": ends[1]})
    old = edges.filter(pl.max_horizontal(pl.all()) < SIZE - NEW)
    graphs = [
        table.select(pl.format("p{}", end).alias(end) for end in table.columns)
        for table in (old, edges)
    ]
    nodes = {
        "data.source_nodes": people.head(SIZE - NEW)[:, :2],
        "data.target_nodes": people[:, :2],
    }
    run = alignkit.solve(alignkit.load_problem(*graphs, overrides=nodes))

    def known(node):
        near = np.r_[ends[1][ends[0] == node], ends[0][ends[1] == node]]
        return [f"p{other}" for other in near]

    new = range(SIZE - NEW, SIZE)
    found = run.lookup([{"neighbours": known(node)} for node in new], top=1)
    assert found["candidate"].to_list() == [f"p{node}" for node in new]
    assert found["confidence"].mean() > 0.9
    assert run.lookup({"neighbours": "p1"})["confidence"][0] < 0.6
    for node in new[-2:]:
        best = run.lookup({"name": people["name"][node], "neighbours": known(node)[:3]})[0]
        assert (best["candidate"].item(), best["confidence"].item() > 0.9) == (f"p{node}", True)
    with pytest.raises(alignkit.InputError, match="'q1', is a node"):
        run.lookup({"neighbours": "q1|q2"})


def test_texts_fold_as_in_polars():
    texts = [
        "hasAuthor",
        "Paul McCartney",
        "a_bC",
        "ÉcoleÉté",
        "ΟΔΟΣ",
        "x\ny",
        "ﬁ½",
        "हिन्दी",
        "-",
        "",
        "1aB",
    ]
    assert (
        folding.folded(pl.Series(texts)).to_list()
        == pl.select(folded(pl.lit(pl.Series(texts)))).to_series().to_list()
    )


def test_arrays_and_texts_come_back_from_their_file(tmp_path):
    texts = ["ä", "", "two words"]
    arrays = mapped.Strings.of(pl.Series(texts))._asdict() | {"none": np.empty((0, 2), np.float32)}
    mapped.save(tmp_path / "file", {"key": "ü"}, arrays)
    about, again = mapped.load(tmp_path / "file")
    assert (about, again.pop("none").shape) == ({"key": "ü"}, (0, 2))
    assert mapped.Strings(**again).take(np.array([2, 1, 0])) == texts[::-1]
