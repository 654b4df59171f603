import polars as pl
import pytest

from alignkit import AlignkitError, InputError

IDS = ["urn:x:a", "urn:x:b", "urn:x:c"]
FORMATS = ["sameas", "sssom", "alignment", "csv", "xlsx", "parquet"]


def test_the_least_confidence_is_inclusive_and_in_the_name(run_of):
    path = run_of(IDS).export("csv", min_confidence=0.5)
    assert path.name == "matches-0.5.csv"
    assert pl.read_csv(path)["source"].to_list() == IDS[:2]


@pytest.mark.parametrize("format", FORMATS)
def test_no_match_gives_a_file_with_no_pair(run_of, format):
    assert b"urn:x" not in run_of(IDS).export(format, min_confidence=1).read_bytes()


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_can_be_repeated_but_overwrites_nothing(run_of, tmp_path, format):
    run = run_of(IDS)
    path = run.export(format)
    assert run.export(format) == path
    path.write_text("edited")
    with pytest.raises(InputError, match="exists already"):
        run.export(format)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["edited"]


def test_a_path_may_be_a_new_file_or_a_folder(run_of, tmp_path):
    assert run_of(IDS).export("csv", tmp_path / "new/links.csv").is_file()
    assert run_of(IDS).export("csv", tmp_path / "new") == tmp_path / "new/matches.csv"
    with pytest.raises(AlignkitError, match="Cannot write"):
        run_of(IDS).export("csv", tmp_path / "new/links.csv/below")


@pytest.mark.parametrize("least", [90, -0.1, float("nan")])
def test_a_confidence_outside_0_to_1_is_refused(run_of, least):
    with pytest.raises(InputError, match="from 0 to 1"):
        run_of(IDS).export("csv", min_confidence=least)


def test_an_unknown_format_gets_the_nearest(run_of):
    with pytest.raises(InputError, match="Did you mean 'sssom'"):
        run_of(IDS).export("ssom")


@pytest.mark.parametrize(
    ("precision", "expected"),
    [(1, "t"), (0.95, "ta"), (0.9, "tab"), (0.89, "tab"), (0.8, "tabc"), (0.5, "tabcd")],
)
def test_precision_keeps_the_longest_list_and_trusted_pairs_do_not_pay(run_of, precision, expected):
    run = run_of(list("tcabd"))
    run.matches = run.matches.with_columns(confidence=pl.Series([1.0, 0.6, 0.95, 0.85, 0.1]))
    path = run.export("csv", precision=precision)
    assert path.name == f"matches-precision-{precision}.csv"
    assert set(pl.read_csv(path)["source"]) == set(expected)


@pytest.mark.parametrize("precision", [95, -0.1, float("nan")])
def test_a_precision_outside_0_to_1_is_refused(run_of, precision):
    with pytest.raises(InputError, match="precision must be from 0 to 1"):
        run_of(IDS).export("csv", precision=precision)
