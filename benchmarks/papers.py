"""The tables of the CPUGA paper and of NeXtAlign's slides, with `relational` and `robust` beside.

    python -m benchmarks.papers [KEY=VALUE ...] [--tables cpuga nextalign] [--recipes NAME ...]

Each table is a sweep, so finished runs are kept. All recipes rank on structure alone, and the
papers' own by plain distance, but for `alinet`.
"""

import argparse
from pathlib import Path

import alignkit
from alignkit.runs.recipe.resolve import parse_overrides
from benchmarks.harness import print_table

DBP15K = [f"dbp15k/{language}_en" for language in ("zh", "ja", "fr")]
NETWORKS = [f"networks/{name}_0.2" for name in ("ACM-DBLP", "foursquare-twitter", "phone-email")]
#: Each table's data sets, protocol and two metrics.
TABLES = {
    "cpuga": (
        DBP15K,
        {"noise": 0.4, "trusted_fraction": 0.5},
        ["test_nodes.hits@1", "test_nodes.mrr"],
    ),
    "nextalign": (NETWORKS, {}, ["all_nodes.hits@10", "all_nodes.hits@30"]),
}
#: Those metrics on each data set as published, and the keys that give a recipe the table's setting.
PLAIN = {"matcher": "nearest"}
RECIPES = {
    "cpuga": {
        "mtranse": ([".169 / .216", ".148 / .198", ".143 / .192"], {}),
        "itranse": ([".185 / .258", ".174 / .242", ".181 / .269"], {}),
        "gcn_align": ([".223 / .316", ".223 / .321", ".231 / .337"], {}),
        "alignea": ([".263 / .342", ".254 / .338", ".278 / .357"], {}),
        "mugnn": ([".274 / .361", ".279 / .368", ".284 / .372"], {}),
        "alinet": ([".286 / .365", ".295 / .379", ".298 / .384"], {}),
        "rea_ke": ([".235 / .319", ".236 / .334", ".229 / .332"], {}),
        "rea": ([".289 / .380", ".293 / .388", ".304 / .403"], PLAIN),
        "cpuga_ke": ([".228 / .316", ".230 / .323", ".228 / .334"], {}),
        "cpuga_paper": ([".306 / .397", ".312 / .406", ".321 / .424"], PLAIN),
        "cpuga": ([], PLAIN),
        "relational": ([], {}),
        "robust": ([], {"names": "none"}),
    },
    "nextalign": {
        "bright": ([".790 / .867", ".250 / .321", ".257 / .534"], {}),
        "nettrans": ([".793 / .836", ".247 / .346", ".265 / .533"], {}),
        "ione": ([".748 / .845", ".162 / .292", ".378 / .644"], {}),
        "crossmna": ([".653 / .790", ".024 / .075", ".154 / .405"], {}),
        "nextalign": ([".842 / .901", ".296 / .417", ".393 / .675"], {"encoder.attributes": False}),
        "relational": ([], {"noise_handler": "none"}),
        "robust": ([], {"names": "none"}),
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--recipes", nargs="+")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark-papers"))
    given = parser.parse_args()
    for table in given.tables:
        (datasets, protocol, metrics), rows = TABLES[table], []
        for recipe, (published, keys) in RECIPES[table].items():
            if given.recipes and recipe not in given.recipes:
                continue
            grid = {"data.dataset": datasets, "benchmark": protocol, **keys}
            grid |= parse_overrides(given.overrides)
            out, sizes = given.out / table / recipe, {"seeds": given.seeds, "jobs": given.jobs}
            summary = alignkit.sweep(recipe, grid, metrics=metrics, out=out, **sizes)
            for found in summary.iter_rows(named=True):
                dataset = found.get("data.dataset", grid["data.dataset"])
                row = {"recipe": recipe, "data": dataset} | {name: found[name] for name in metrics}
                known = dict(zip(datasets, published, strict=False))
                rows.append(row | {"published": known.get(dataset, "")})
        print_table(rows)


if __name__ == "__main__":
    main()
