"""EM against data that were drawn with known parameters."""

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.fields import constants, mixture
from alignkit.fields.weights import Agreement, Training


def test_curves_recover_the_log_ratios_of_known_rates():
    rng, m, u = np.random.default_rng(0), np.array([0.9, 0.6]), np.array([0.01, 0.2])
    right = np.arange(60_000) < 3000
    agree = (rng.random((60_000, 2)) < np.where(right[:, None], m, u)).astype(np.float32)
    training = Training(["a", "b"], Agreement(agree, 0 * agree), agree[:0], len(agree))
    weights = training.weights(1.0 * right)
    assert weights.curves[:, -1] == pytest.approx(np.log(m / u), abs=0.1)
    assert weights.curves[:, 0] == pytest.approx(np.log((1 - m) / (1 - u)), abs=0.15)
    assert weights.factors == pytest.approx([1, 1], abs=0.1)


def test_a_field_that_repeats_another_counts_once():
    rng, right = np.random.default_rng(0), np.arange(60_000) < 3000
    agree = (rng.random((60_000, 2)) < np.where(right, 0.8, 0.05)[:, None]).astype(np.float32)
    agree = agree[:, [0, 0, 1]]
    training = Training(list("abc"), Agreement(agree, 0 * agree), agree[:0], len(agree))
    assert training.weights(1.0 * right).factors == pytest.approx([0.5, 0.5, 1], abs=0.1)


def test_the_spacing_of_exponential_scores_is_their_scale():
    scores = np.random.default_rng(0).exponential(2.0, (2000, 50))
    rivals = mixture.Rivals.of(2000, np.repeat(np.arange(2000), 50), scores.ravel())
    assert rivals.spacing(np.arange(2000)) == pytest.approx(2 * constants.THINNING, rel=0.05)
    # One of 50 scores is expected above 2 log 50.
    assert rivals.levels(2.0)[:, -1].mean() == pytest.approx(2 * np.log(50), abs=0.15)


def test_the_shares_of_the_kinds_of_match_are_recovered():
    rng, (mean, deviation) = np.random.default_rng(0), constants.FAR[1]
    distance = np.r_[rng.exponential(constants.NEAR[0], 2800), rng.normal(mean, deviation, 1200)]
    scores, shares = 20 * (1 - distance[distance > 0]), mixture.EVEN
    ratios = mixture.densities(scores, 20 + 0 * scores, 0 * scores, 1.0, constants.LOOK_ALIKES)
    for _ in range(200):
        shares = mixture.refitted(shares, ratios, np.ones(len(scores)))
    assert shares[0] == pytest.approx(0.7, abs=0.05) and shares[3:].sum() > 0.25


@pytest.mark.parametrize("shared", [30, 150, 300])
def test_the_number_of_true_pairs_and_the_rates_of_error_are_found(words, shared):
    """Of the true pairs, 30% have another town and 5% another height."""
    people = words.people(600 - shared)
    moved = people[300 - shared :].with_columns(
        pl.when(pl.Series(words.rng.random(300) < rate))
        .then(pl.col(name).shuffle(0))
        .otherwise(name)
        for name, rate in (("town", 0.3), ("height", 0.05))
    )
    result = alignkit.solve(alignkit.load_problem(people[:300], moved))
    fields = result.model["fields"]
    assert fields["fits"][0]["true_pairs"] == pytest.approx(
        shared, rel=0.12, abs=constants.IMAGINED_ROWS[0]
    )
    curves = dict(
        zip((c["name"] for c in fields["comparisons"]), fields["fits"][0]["curves"], strict=True)
    )
    assert curves["town"][0] == pytest.approx(np.log(0.3), abs=0.45)
    assert curves["height"][0] < curves["town"][0]


def test_a_few_rows_find_their_partners_among_variants(words):
    """Each product has three variants, which are more alike than it and its partner are."""
    lines, codes = np.repeat(words(100, 3), 4), words(400, 2)
    names = [f"{line} deluxe travel kettle {code}" for line, code in zip(lines, codes, strict=True)]
    catalogue = pl.DataFrame({"id": [f"p{row}" for row in range(400)], "name": names})
    asked = catalogue.gather_every(13).with_columns(
        pl.col("name").str.replace("deluxe travel ", "")
    )
    for rows in asked, asked[:1]:
        matches = alignkit.solve(alignkit.load_problem(rows, catalogue)).matches
        assert (matches["source"] == matches["target"]).sum() >= 0.9 * len(rows)


def test_a_pair_must_stand_out_at_its_more_crowded_end():
    levels, weights = np.array([[0.0, 3.0], [10.0, 3.0]]), np.full((2, 1), 0.5)
    assert mixture.pooled(levels, weights, 1.0) == pytest.approx([10 - np.log(2), 3], abs=1e-3)


def test_an_equal_code_marks_the_few_matches_among_variants(words, monkeypatch):
    """A tenth of the products have a partner, which another shop describes in other words."""
    lines, extras = np.array(words(60, 3)), np.array(words(40, 2))
    codes = [f"{word.upper()}{at + 100}" for at, word in enumerate(words(570, 1))]
    line = words.rng.choice(lines, 570)

    def shop(rows):
        names = [f"{line[at]} {' '.join(words.rng.choice(extras, 4))} {codes[at]}" for at in rows]
        return pl.DataFrame({"id": [f"p{at}" for at in rows], "name": names})

    problem = alignkit.load_problem(shop(range(300)), shop(range(270, 570)))

    def believed():
        matches = alignkit.solve(problem).matches
        assert matches.filter(pl.col("source") != pl.col("target")).height <= 3
        return matches.filter(pl.col("source") == pl.col("target"))["confidence"].sum()

    with_codes = believed()
    monkeypatch.setattr(constants, "SAME_CODE", 1.0)
    assert with_codes > max(believed(), 24)


@pytest.mark.parametrize(
    ("overrides", "warning"),
    [
        (["matcher.rounds=3"], "the matcher 'consensus' never read them: matcher.rounds"),
        (["meaning.fields=name"], "names=text: meaning.fields"),
        (["fields.ignore=town", "names=none"], "names=none: fields.ignore"),
    ],
)
def test_an_option_that_has_no_effect_on_tables_says_so(words, overrides, warning):
    problem = alignkit.load_problem(people := words.people(30), people)
    assert (
        f"Not used, since {warning}."
        in alignkit.solve(problem, overrides=overrides).info["warnings"]
    )


@pytest.mark.parametrize(
    ("consonants", "vowels", "syllables"),
    [("bdklmr", "aio", (5,)), ("bcdfghklmnprstvz", "aeiou", (3, 3))],
)
def test_lists_of_unrelated_names_get_next_to_no_match(consonants, vowels, syllables):
    """Hundreds of names have a word of another, but for a typing error."""
    rng, sounds = np.random.default_rng(0), [c + v for c in consonants for v in vowels]
    lists = [
        [" ".join("".join(rng.choice(sounds, n)) for n in syllables) for _ in range(1000)]
        for _ in "ab"
    ]
    ids = [f"p{row}" for row in range(1000)]
    problem = alignkit.load_problem(*(pl.DataFrame({"id": ids, "name": own}) for own in lists))
    assert len(alignkit.solve(problem).matches) <= 20
