import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from alignkit import InputError
from alignkit.io.readers.load import read_pair_ids

TWO = {("a", "x"): None, ("b", "y"): None}
SURE = {("a", "x"): 0.9, ("b", "y"): 0.25}
IRIS = {
    "source": "http://s.org/a http://s.org/b\nhttp://s.org/b http://s.org/c",
    "target": "http://t.org/x http://t.org/y\nhttp://t.org/y http://t.org/z",
}
AX, BY = ("http://s.org/a", "http://t.org/x"), ("http://s.org/b", "http://t.org/y")
SSSOM = """\
# title: not: valid: YAML
# curie_map:
#   s: http://s.org/
#   t: "http://t.org/"
# license: x
object_id\tpredicate_id\tpredicate_modifier\tsubject_id\tconfidence\tcomment
t:x\tskos:exactMatch\t\ts:a\t0.9\t"two
lines"
s:b\towl:equivalentClass\t\tt:y\t\t
t:z\tskos:exactMatch\tNot\ts:c\t1\t
t:z\tskos:broadMatch\t\ts:c\t1\t
sssom:NoTermFound\tskos:exactMatch\t\ts:c\t1\t
"""


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return "pairs.xlsx", content.getvalue()


def test_both_graphs_may_use_the_same_ids(inputs):
    problem = inputs(source="0 1\n1 2", target="0 2\n2 1", seeds="1 2").problem
    [(u, v)] = problem.seeds.pairs
    assert (problem.shape, problem.source.ids[u], problem.target.ids[v]) == ((3, 3), "1", "2")


@pytest.mark.parametrize("sizes", [(2, 50), (50, 2)])
def test_unequal_graphs_keep_their_sizes_and_sides(inputs, sizes):
    source, target = ("\n".join(f"{n} {n + 1}" for n in range(size - 1)) for size in sizes)
    problem = inputs(source=source, target=target).problem
    assert (problem.shape, problem.seeds.pairs.shape) == (sizes, (0, 2))


def test_duplicates_conflicts_and_unknown_nodes_are_reported_by_line(inputs, seeds):
    content = "a x\na x\nb x\nc y\nc z\nghost w"
    assert sorted(seeds(content)) == [("a", "x"), ("b", "x"), ("c", "y"), ("c", "z")]
    found = inputs(seeds=content)
    lines = {what.split(",")[0]: note["lines"] for what, note in found.dropped["seeds"].items()}
    assert lines == {
        "pairs with an unknown node": [6],
        "duplicate pairs": [2],
        "pairs in conflict over a node": [1, 3, 4, 5],
    }
    assert "(line 6; such as 'ghost')" in found.warnings[0]


def test_trusted_pairs_may_not_conflict(inputs):
    with pytest.raises(InputError, match=r"'a' = 'x' \(line 1\) and 'c' = 'x' \(line 3\)"):
        inputs(trusted="a x\nb y\nc x")


def test_a_seed_that_is_also_trusted_stands_once_as_trusted(inputs):
    problem = inputs(seeds="a x\nb x", trusted="a x").problem
    names = [problem.source.ids[u] for u in problem.seeds.pairs[:, 0]]
    assert dict(zip(names, problem.seeds.trusted, strict=True)) == {"a": True, "b": False}
    assert problem.seeds.pairs.tolist() == sorted(problem.seeds.pairs.tolist())


def test_seeds_are_known_but_not_tested(inputs):
    found = inputs(seeds="a x", test="b y\na x\nc z")
    assert (len(found.truth.test), len(found.truth.known)) == (2, 3)
    assert found.problem.seeds.pairs.tolist()[0] not in found.truth.test.tolist()
    assert "also seeds, left out of the scores: 1 (line 2)" in found.warnings[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seeds": "x a\ny b"}, "look swapped.*data.seeds_columns=target,source"),
        ({"seeds": "a x", **IRIS}, "URI prefix is missing.*'a' where.*'http://s.org/a'"),
        ({"seeds": "http://s.org/a x"}, "URI prefix"),
        ({"seeds": "A x"}, "letter case"),
        ({"seeds": "7 x", "source": "007 008"}, "numbers are spelled differently"),
        ({"seeds": "p q"}, "source ids such as 'p'"),
        ({"seeds": "source,target\n"}, "holds no pairs"),
        ({"seeds": "a skos:broadMatch x"}, "holds no pairs.*not an exact match"),
        ({"seeds": "a x\nb y\nc"}, "line 3: this row has no target"),
        ({"seeds": "a x 0.5\nb y 80"}, "line 2: '80' is not a confidence"),
    ],
)
def test_unusable_seeds_stop_the_run_with_the_likely_cause(inputs, given, message):
    with pytest.raises(InputError, match=message):
        inputs(**given)


def test_mostly_swapped_columns_are_pointed_out(inputs):
    found = inputs(source="1 2\n3 4", target="1 6\n7 8", seeds="1 1\n6 2\n7 3")
    assert "look swapped" in found.warnings[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a x 0.9\nb y .25\na x 0.1", SURE),
        ("Score;Target;Source\n0,9;x;a\n25%;y;b", SURE),
        ("a,x,\nb,y,0.5", {("a", "x"): None, ("b", "y"): 0.5}),
        ("mouse,human\na,x\nb,y\nc,-", TWO),
        ("a owl:sameAs x\ny = b\nc skos:broadMatch z", TWO),
        (
            "source\ttarget\tverdict\tsuggestion\na\tx\ttrusted\t\nb\ty\tkept\t\nc\ty\trejected\tz",
            TWO,
        ),
        ("source,target,answer\na,x,Yes\nb,y,y\nc,z,no\nc,y,", TWO),
        (workbook(one=[["Links"], [], ["Source", "Target"], ["a", "x"], [], ["b ", "y"]]), TWO),
        (workbook(empty=[], notes=[["Read me"]], links=[["a", "x", 0.9], ["b", "y", 0.25]]), SURE),
    ],
    ids=lambda value: "",
)
def test_tables_of_pairs(seeds, content, expected):
    assert seeds(content) == expected


def test_numbers_in_a_workbook_are_ids_and_rows_keep_their_numbers(inputs):
    book = workbook(notes=[["see the next sheet"]], links=[[], [7, 9000000000], [8, "ghost"]])
    found = inputs(source="7 8", target="9000000000 1", seeds=book, seeds_sheet="links")
    assert len(found.problem.seeds) == 1
    assert "(line 3; such as 'ghost')" in found.warnings[0]


def test_a_second_sheet_is_not_passed_over_in_silence(inputs):
    found = inputs(seeds=workbook(old=[["a", "x"]], new=[["b", "y"]]))
    assert "data.seeds_sheet" in found.warnings[0]


def test_a_workbook_with_a_far_cell_is_refused_before_it_is_laid_out(inputs):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "x"])
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="50,000,000 cells"):
        inputs(seeds=("far.xlsx", content.getvalue()))


def test_a_zip_that_is_no_workbook_is_refused(inputs):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a.txt", "a x")
    with pytest.raises(InputError, match="not a whole xlsx"):
        inputs(seeds=("other.xlsx", content.getvalue()))


def test_parquet(seeds, edges):
    content = io.BytesIO()
    pl.DataFrame({"dst": ["x", "y"], "src": [1, 2], "confidence": [0.5, 1]}).write_parquet(content)
    file = "table.parquet", content.getvalue()
    assert seeds(file, source="1 2") == {("1", "x"): 0.5, ("2", "y"): 1.0}
    assert edges(file) == {("1", "x", 0.5), ("2", "y", 1.0)}


def test_sssom_keeps_only_exact_matches_and_expands_its_ids(seeds, inputs):
    assert seeds(SSSOM, **IRIS) == {AX: 0.9, BY: None}
    assert seeds(f"A title\n\n{SSSOM}", **IRIS) == {AX: 0.9, BY: None}
    notes = inputs(seeds=SSSOM, **IRIS).dropped["seeds"]
    assert [note["lines"] for note in notes.values()] == [[12], [11], [10]]


def test_sssom_finds_graphs_with_compact_or_bare_ids(seeds):
    assert seeds(SSSOM, source="s:a s:b") == {("s:a", "x"): 0.9, ("s:b", "y"): None}


def test_same_as_and_exact_match_either_way_round(seeds):
    turtle = """
        @prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix s: <http://s.org/> .
        @prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix t: <http://t.org/> .
        s:a owl:sameAs t:x . t:y skos:exactMatch s:b .
        s:c skos:broadMatch t:z ; owl:differentFrom t:z ; owl:sameAs "text", [] .
    """
    assert seeds(("links.ttl", turtle), **IRIS) == {AX: None, BY: None}


def test_alignment_xml(seeds):
    cell = (
        "<map><Cell><entity2 rdf:resource='{1}'/><entity1 rdf:resource='{0}'/>"
        "<measure rdf:datatype='xsd:float'> {2} </measure><relation>{3}</relation></Cell></map>"
    )
    cells = (
        cell.format(*AX, 0.9, "=") + cell.format(*BY, 1, "&lt;") + cell.format(*BY[::-1], 0.5, "=")
    )
    content = f"""<?xml version='1.0' encoding='ISO-8859-1'?>
        <rdf:RDF xmlns='http://knowledgeweb.semanticweb.org/heterogeneity/alignment'
            xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>
        <Alignment><!-- é -->{cells}</Alignment></rdf:RDF>""".encode("latin-1")
    assert seeds(("links.rdf", content), **IRIS) == {AX: 0.9, BY: 0.5}


def test_another_tools_scores_may_have_any_scale(registry):
    assert read_pair_ids([("a", "x", -3.5)], "pairs", registry)["confidence"].to_list() == [-3.5]


def test_hashes_follow_the_content(inputs):
    first, again, other = (inputs(seeds=seeds).hashes for seeds in ("a x", "a x", "a y"))
    assert first == again
    assert [role for role in first if first[role] != other[role]] == ["seeds"]


def test_the_metadata_beside_an_sssom_file_is_hashed(inputs, tmp_path):
    table = "m.sssom.tsv", "subject_id\tpredicate_id\tobject_id\na\tskos:exactMatch\tx\n"
    hashes = set()
    for iri in "http://one.example/", "http://two.example/":
        (tmp_path / "m.sssom.yml").write_text(f"curie_map:\n  X: {iri}\n")
        hashes.add(inputs(seeds=table).hashes["seeds_metadata"])
    assert len(hashes) == 2
