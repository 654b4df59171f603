import openpyxl
import pyoxigraph
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alignkit import InputError
from alignkit.core.registry import Registry
from alignkit.io.readers.load import read_pair_ids
from alignkit.io.writers import sssom, tables

IRIS = [
    "http://a.example/x",
    "http://zh.a.example/resource/金大中",
    "http://a.example/Zürich_(l'été),_1",
    "http://a.example/AC/DC",
    "http://a.example/folder/",
    "http://a.example/onto#x",
    "http://a.example/%22q%22?a=1&b=2",
    "http://purl.obolibrary.org/obo/HP_0000016",
    "http://www.w3.org/2002/07/owl#Thing",
    "urn:isbn:0451450523",
]
TEXTS = [
    *["nan", "NA", "null", "None", "007", "7", "1.0", "1e5", "9000000000", "2024-01-02", "TRUE"],
    *['"Weird Al', "#9 Dream", "Paris, Texas", "a;b", "=1+1", "@x", "<script>", "<r>x</r>"],
    *["_x0041_", "金", "🙂", "{=A1}", "'quoted'", "back\\slash"],
]
RDF, TABLES = ["sameas", "sssom", "alignment"], ["csv", "xlsx", "parquet"]
REGISTRY = Registry()


def assert_reads_back(run, format, path=None):
    back = read_pair_ids(run.export(format, path), "seeds", REGISTRY)
    columns = ["source", "target"] + ([] if format == "sameas" else ["confidence"])
    assert sorted(back.select(columns).rows()) == sorted(run.matches.select(columns).rows())


@pytest.mark.parametrize("format", RDF + TABLES)
def test_iris_read_back_the_same(run_of, format):
    assert_reads_back(run_of(IRIS), format)


@pytest.mark.parametrize("format", TABLES)
def test_any_text_reads_back_the_same(run_of, format):
    assert_reads_back(run_of(TEXTS), format)


@pytest.mark.parametrize("format", RDF)
@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(tails=st.lists(st.text("aZ9é金/#:_.-&'%41 <\"", max_size=6), min_size=2, max_size=2))
def test_an_id_is_kept_or_refused_but_never_changed(run_of, tmp_path, format, tails):
    ids = [f"http://{side}.example/{tail}" for side, tail in zip("ab", tails, strict=True)]
    for old in tmp_path.iterdir():
        old.unlink()
    try:
        assert_reads_back(run_of(ids), format)
    except InputError as error:
        assert any(f"the id {name!r}" in str(error) for name in ids)


@pytest.mark.parametrize("format", RDF)
@pytest.mark.parametrize("bad", ["Paris", "http://a.example/a b", "http://a.example/x> <y"])
def test_an_id_that_is_no_iri_is_refused_by_name(run_of, tmp_path, format, bad):
    with pytest.raises(InputError, match=f"{bad}.*csv"):
        run_of([IRIS[0], bad]).export(format)
    assert not list(tmp_path.iterdir())


def test_rdf_parses(run_of):
    run = run_of(IRIS)
    links = list(pyoxigraph.parse(path=run.export("sameas")))
    assert [(t.subject.value, t.object.value) for t in links] == [r[:2] for r in run.matches.rows()]
    assert {t.predicate.value for t in links} == {"http://www.w3.org/2002/07/owl#sameAs"}
    entity = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#entity1"
    cells = pyoxigraph.parse(path=run.export("alignment"))
    assert [t.object.value for t in cells if t.predicate.value == entity] == IRIS


@pytest.mark.slow
def test_sssom_py_accepts_every_row(run_of):
    from sssom.parsers import parse_sssom_table
    from sssom.validators import validate

    mappings = parse_sssom_table(run_of(IRIS).export("sssom"))
    assert not any(report.results for report in validate(mappings).values())
    assert sorted(map(mappings.converter.expand, mappings.df["subject_id"])) == sorted(IRIS)
    assert 'the "first" one' in set(mappings.df["subject_label"])


def test_sssom_with_many_ids_beyond_ascii_warns(run_of, monkeypatch, caplog):
    monkeypatch.setattr(sssom, "MAX_EXTRA_PREFIXES", 1)
    assert_reads_back(run_of(IRIS), "sssom")
    assert "sssom-py skips" in caplog.text


def test_xlsx_holds_text_and_no_formula(run_of):
    sheet = openpyxl.load_workbook(run_of(TEXTS, label="=A1").export("xlsx")).active
    assert [cell.value for cell in sheet["A"]] == ["source", *TEXTS]
    assert {cell.data_type for cell in (*sheet["A"], *sheet["B"], sheet["D2"])} == {"s"}
    assert (sheet["C2"].value, sheet["D2"].value) == (0.999999, "=A1")


def test_xlsx_refuses_what_it_would_cut(run_of, monkeypatch):
    with pytest.raises(InputError, match="begins 'long"):
        run_of(["a", "long" * 9000]).export("xlsx")
    monkeypatch.setattr(tables, "XLSX_ROWS", 1)
    with pytest.raises(InputError, match="--min-confidence"):
        run_of(["a", "b"]).export("xlsx")


def test_csv_points_spreadsheet_users_to_xlsx(run_of, caplog):
    run_of(TEXTS).export("csv")
    assert "'=1+1' as a formula" in caplog.text
