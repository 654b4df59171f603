"""Look-alikes that were planted across two tables. Equal ids mark the true pairs."""

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit import InputError
from alignkit.fields.parsing import as_email, as_phone, as_place, in_base_units
from benchmarks import people as generated

SIZE, PLANTED = 150, 15
planted = pl.int_range(pl.len()) < PLANTED


def solved(source, target, *overrides, **known):
    return alignkit.solve(alignkit.load_problem(source, target, **known), overrides=overrides)


def with_look_alikes(table, **changed):
    """The table, with other records in place of its first ones."""
    changed["id"] = pl.col("id") + "x"
    return table.with_columns(
        pl.when(planted).then(new).otherwise(name).alias(name) for name, new in changed.items()
    )


def verdict(result):
    """The true pairs that were found, and the wrong ones that are called sure."""
    same = result.matches["source"] == result.matches["target"]
    return same.sum(), (~same & (result.matches["confidence"] >= 0.9)).sum()


@pytest.fixture
def people(words):
    return words.people(SIZE).select(
        "id",
        "born",
        "town",
        "phone",
        first_name=pl.Series(words(SIZE, 3)),
        last_name=pl.Series(words(SIZE, 3)),
        street=pl.Series(words(SIZE, 5)),
    )


@pytest.mark.parametrize(
    "differ",
    [("first_name", "born"), ("first_name",), ("born",)],
    ids=["spouses", "twins", "father and son"],
)
def test_relatives_stay_apart(people, differ):
    other = with_look_alikes(people, **{name: pl.col(name).reverse() for name in differ})
    found, sure_but_wrong = verdict(solved(people, other))
    assert found == SIZE - PLANTED and sure_but_wrong == 0


def test_a_role_can_be_corrected(people):
    other = people.with_columns(pl.when(planted).then(pl.col("born").reverse()).otherwise("born"))
    assert verdict(solved(people, other, "fields.shared=born"))[0] == SIZE
    facts = (
        alignkit.inspect(people, other, overrides=["fields.individual=street"])
        .files["fields"]
        .facts
    )
    assert facts["street"].endswith("individual") and facts["last_name"].endswith("shared")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Fund IV", "Fund V"), ("64GB", "128 GB"), ("Flat 15A", "Flat 15C"), ("1 kg", "100 g")],
)
def test_a_numeral_is_no_typing_error(words, people, ours, theirs):
    table = people.select("id", "town", name=pl.Series(words(SIZE, 6)))
    source, target = (
        table.with_columns(pl.when(planted).then(pl.col("name") + " " + end).otherwise("name"))
        for end in (ours, theirs)
    )
    found, sure_but_wrong = verdict(solved(source, with_look_alikes(target)))
    assert found == SIZE - PLANTED and sure_but_wrong == 0


def test_places_far_apart_differ_in_one_cell_or_two(words, people):
    north, east = words.rng.uniform(50, 55, (2, SIZE)).round(5)
    source = people.select("id", name="street", lat=north, lon=east)
    moved = with_look_alikes(source.with_columns(pl.col("lat") + 0.0003), lat=pl.col("lat") + 1)
    target = moved.select(
        "id", "name", where=pl.format("POINT({} {})", "lon", pl.col("lat").round(5))
    )
    for other, more in (moved, []), (target, ["fields.pairs.lat=where"]):
        assert verdict(solved(source, other, *more)) == (SIZE - PLANTED, 0)


def test_two_candidates_that_cannot_be_told_apart_split_the_probability(people):
    both = pl.concat([people, with_look_alikes(people, town=pl.lit("Elsewhere"))[:PLANTED]])
    result = solved(both.select("id", "street", "town"), people.select("id", "street"))
    tied = result.candidates.filter(
        pl.col("target").is_in(people["id"][:PLANTED].implode()), rank=1
    )
    assert 0.2 < tied["score"].min() <= tied["score"].max() < 0.8


def test_equal_names_match_beside_their_opposites(words):
    names = [*words(60, 5), "HER2+", "HER2-"]
    table = pl.DataFrame({"id": [f"p{row}" for row in range(62)], "name": names})
    assert verdict(solved(table, table)) == (62, 0)


def test_values_have_one_spelling():
    def parsed(how, *texts):
        return pl.DataFrame({"text": texts}).select(how(pl.col("text"))).to_series().n_unique()

    assert parsed(as_phone, "+44 20 7946 0958", "020 7946-0958", "(020) 79460958 ext. 4") == 1
    assert parsed(as_email, "Ada <Ada+shop@Example.org>", "mailto:ada@example.org") == 1
    assert as_place(pl.Series(["51.5, -0.12", "POINT (-0.12 51.5)", "95.0, 3.1"])).to_list() == [
        "51.5 -0.12",
        "51.5 -0.12",
        None,
    ]
    texts = pl.Series(["Oats 1.5 kg", "Oats 1500g", "2 TB disk", "78 W Van Buren"])
    assert in_base_units(texts).to_list() == ["Oats 1500g", "Oats 1500g", "2000gb disk", texts[3]]


def test_a_seeds_confidence_counts(people):
    """Each record has two equal candidates, and a seed for each."""
    twins = people.select("id", "street", "town")
    both = pl.concat([twins, twins.with_columns(pl.col("id") + "x", pl.col("town") + "x")])
    seeds = pl.DataFrame(
        {
            "source": both["id"],
            "target": pl.concat([twins["id"]] * 2),
            "confidence": np.repeat([0.95, 0.05], SIZE),
        }
    )
    result = solved(both, twins.drop("town"), seeds=seeds)
    assert verdict(result)[0] >= 0.95 * SIZE


@pytest.mark.parametrize("rule", ["never_differ", "within"])
def test_a_rule_parts_what_all_else_joins(people, rule):
    other = people.with_columns(
        pl.when(planted).then(pl.lit("Elsewhere")).otherwise("town").alias("town")
    )
    other[-1, "town"] = None
    result = solved(people, other, f"fields.{rule}=town")
    assert set(result.matches["source"]) == set(people["id"][PLANTED:])
    first = people["id"][0]
    assert f"The rule fields.{rule}=town keeps" in repr(result.explain(first, first))
    with pytest.raises(InputError, match=f"fields.{rule}=town parts"):
        solved(people, other, f"fields.{rule}=town", trusted=[(first, first)])


def test_a_rule_shapes_the_search(words):
    """A name has 40 equal bearers, more than a search returns, and only the rule tells which."""
    table = pl.DataFrame(
        {
            "id": [f"p{row}" for row in range(200)],
            "name": np.repeat(words(5), 40),
            "land": words(40) * 5,
        }
    )
    assert verdict(solved(table, table, "fields.within=land"))[0] == 200


def test_equal_values_can_make_trusted_pairs(people):
    other = with_look_alikes(
        people, first_name=pl.col("first_name").reverse(), born=pl.col("born").reverse()
    )
    assert (solved(people, other, "fields.same_if=phone").matches["confidence"] == 1).sum() == SIZE
    with pytest.raises(InputError, match="against a trusted pair"):
        solved(
            people, other, "fields.same_if=phone", trusted=[(people["id"][-1], people["id"][-2])]
        )


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["fields.within=twon"], "town"),
        (["fields.same_if=street"], "no other input"),
        (["fields.within=town", "names=none"], "names=text"),
    ],
)
def test_a_rule_without_effect_is_refused(people, overrides, cause):
    with pytest.raises(InputError, match=cause):
        solved(people, people.drop("street"), *overrides)


def test_noes_part_other_pairs_of_their_kind_and_no_true_pair(people):
    """So many have another given name that the model takes those for aliases."""
    source, spouse = people.drop("born"), pl.int_range(pl.len()) < 60
    target = source.with_columns(
        pl.when(spouse).then(pl.col("first_name").reverse()).otherwise("first_name"),
        pl.when(spouse).then(pl.col("id") + "x").otherwise("id"),
    )
    asked = pl.DataFrame({"source": source["id"][:10], "target": target["id"][:10], "answer": "no"})
    before, after = (solved(source, target, **known) for known in ({}, {"answers": asked}))
    unasked = pl.col("source").is_in(source["id"][10:60].implode())
    was, now = (len(one.matches.filter(unasked)) for one in (before, after))
    assert was > 45 and verdict(after)[0] == SIZE - 60
    assert now <= 2  # by chance, two have given names that begin alike


def test_relatives_with_blank_dates_are_not_taken_for_aliases():
    """The tables share households and no person, and a fifth of the dates cannot be read."""
    source, target = generated.two_tables(1000)
    assert len(solved(source[:500], target[500:]).matches) < 10
