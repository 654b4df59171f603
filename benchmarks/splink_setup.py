"""Runs Splink 5, set up for each data set as its guide suggests. It needs no alignkit.

python benchmarks/splink_setup.py people-10|dblp-acm|generated A.csv [B.csv] OUT

With one table, it finds the duplicates.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_level_library as level
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def people():
    """The comparisons, the blocking rules, rules that only matches meet, and blocks for EM."""
    comparisons = [
        compare.NameComparison("name"),
        *(
            compare.DamerauLevenshteinAtThresholds(c, [1, 2])
            for c in ("date_of_birth", "soc_sec_id")
        ),
        compare.DamerauLevenshteinAtThresholds("postcode", [1]),
        *(compare.JaroWinklerAtThresholds(c, [0.9]) for c in ("address_1", "address_2", "suburb")),
        *map(compare.ExactMatch, ("street_number", "state")),
    ]
    blocks = ("name", "date_of_birth", "soc_sec_id", "postcode", "address_1", "suburb")
    sure = [block_on("soc_sec_id"), block_on("name", "date_of_birth")]
    return comparisons, blocks, sure, ("date_of_birth", "postcode")


def papers():
    comparisons = [
        compare.JaroWinklerAtThresholds("title", [0.97, 0.9, 0.8]),
        compare.JaroWinklerAtThresholds("authors", [0.9, 0.8, 0.7]),
        compare.ExactMatch("year"),
    ]
    blocks = ("year", "substr(title, 1, 12)")
    return comparisons, blocks, [block_on("title", "year")], ("substr(title, 1, 12)", "authors")


def generated():
    """Relatives share an address and a phone, so these are one comparison and count once.

    Each block for EM has a field of the person, or it would take relatives for matches.
    """
    home = ("phone", "street", "town")
    near = [level.LevenshteinLevel(column, 1) for column in home]
    household = [
        level.And(*map(level.NullLevel, home)).configure(is_null_level=True),
        level.ExactMatchLevel("phone", term_frequency_adjustments=True),
        level.ExactMatchLevel("street", term_frequency_adjustments=True),
        level.Or(*near[:2]),
        level.ExactMatchLevel("town", term_frequency_adjustments=True),
        level.ElseLevel(),
    ]
    name = [
        level.NullLevel("name"),
        level.ExactMatchLevel("name", term_frequency_adjustments=True),
        level.LevenshteinLevel("name", 1),
        level.LevenshteinLevel("name", 2),
        level.ElseLevel(),
    ]
    comparisons = [
        compare.CustomComparison(name, "name"),
        compare.LevenshteinAtThresholds("born", [1]),
        compare.CustomComparison(household, "household"),
    ]
    blocks = ("phone", ("street", "town"), ("name", "born"), ("born", "town"))
    trained_on = ("name", "born"), ("phone", "born"), ("phone", "name")
    return comparisons, blocks, [block_on("name", "born")], trained_on


def on(columns: str | tuple[str, ...]):
    return block_on(columns) if isinstance(columns, str) else block_on(*columns)


def main(name: str, *paths: str) -> None:
    setups = {"people-10": people, "dblp-acm": papers, "generated": generated}
    (comparisons, blocks, sure, trained_on), (*files, out) = setups[name](), paths
    connection = duckdb.connect()
    api, tables = DuckDBAPI(connection), []
    for side, path in zip("ab", files, strict=False):
        connection.execute(
            f"create table {side} as select id, lower(columns(* exclude id)) "
            "from read_csv(?, all_varchar = true)",
            [path],
        )
        tables.append(api.register(side))
    settings = SettingsCreator(
        "link_only" if len(files) > 1 else "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=list(map(on, blocks)),
        unique_id_column_name="id",
    )
    linker = Linker(tables, settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match(sure, recall=0.9)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for columns in trained_on:
        linker.training.estimate_parameters_using_expectation_maximisation(on(columns))
    predicted = linker.inference.predict(threshold_match_probability=0.5)
    if len(files) == 1:
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(predicted, 0.5)
        rows = found.as_duckdbpyrelation().select("cluster_id as entity, id as node")
        rows.write_csv(str(Path(out, "entities.tsv")), sep="\t")
        return

    pairs = predicted.as_duckdbpyrelation().order("match_weight desc").select("id_l, id_r")
    taken, lines = set(), ["source\ttarget"]
    for ends in pairs.fetchall():  # one to one, as alignkit is
        if taken.isdisjoint(enumerate(ends)):
            taken.update(enumerate(ends))
            lines.append("\t".join(ends))
    Path(out, "matches.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
