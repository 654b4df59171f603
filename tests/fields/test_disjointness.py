from dataclasses import replace

import numpy as np
import pytest

import alignkit
from alignkit.fields.disjointness import contradicted, factors

PREFIXES = """@prefix : <http://x/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Paper a owl:Class . :Poster a owl:Class . :Event a owl:Class . """
BELOW = ":Poster rdfs:subClassOf :Paper ."
APART = ":Poster rdfs:subClassOf :Event . :Event owl:disjointWith :Paper ."


def problem_of(folder, ours, theirs):
    for name, text in ("a.ttl", ours), ("b.ttl", theirs):
        (folder / name).write_text(PREFIXES + text)
    problem = alignkit.load_problem(folder / "a.ttl", folder / "b.ttl")
    names = "http://x/Paper", "http://x/Poster"
    return problem, np.array([[graph.index[name] for graph in problem.graphs] for name in names])


@pytest.mark.parametrize(
    ("ours", "theirs", "contradict"),
    [
        (BELOW, APART, True),
        (APART, BELOW, True),
        (APART, APART, False),
        (":Demo rdfs:subClassOf :Paper, :Poster .", APART, True),
        (BELOW, "[] a owl:AllDisjointClasses ; owl:members (:Event :Paper :Poster) .", True),
        (BELOW, ":Event owl:disjointUnionOf (:Paper :Poster) .", True),
        (":Poster rdfs:subClassOf [ owl:unionOf (:Paper :Event) ] .", APART, False),
        (BELOW, ":Poster owl:disjointWith [ owl:intersectionOf (:Paper :Event) ] .", False),
    ],
)
def test_which_matches_contradict_each_other(tmp_path, ours, theirs, contradict):
    problem, pairs = problem_of(tmp_path, ours, theirs)
    assert contradicted(problem.graphs, pairs, pairs[:1]).tolist() == [False, contradict]


def test_the_less_sure_match_gives_way_unless_it_is_trusted(tmp_path):
    problem, pairs = problem_of(tmp_path, BELOW, APART)
    sure = alignkit.SparseScores(problem.shape, *pairs.T, np.array([0.9, 0.8]))
    assert np.allclose(factors(problem, sure) * sure.values, [0.9, 0.08 / 0.28])
    trusted = alignkit.Seeds(pairs[1:], np.array([True]), np.array([np.nan]))
    after = factors(replace(problem, seeds=trusted), sure) * sure.values
    assert after[0] < 0.5 < after[1]


def test_a_run_claims_only_one_of_them_and_says_why(align):
    words = "Author Reviewer Venue Ticket Hotel Dinner Sponsor Committee Deadline Topic"
    others = PREFIXES + "".join(f":{word} a owl:Class . " for word in words.split())
    quick = "a.ttl b.ttl matcher.rounds=2 matcher.max_rounds=2 matcher.final_rounds=1"
    matches, _ = align(quick, a_ttl=others + BELOW, b_ttl=others + APART)
    assert len(matches.keys() & {("Paper", "Paper"), ("Poster", "Poster")}) == 1
    assert len(matches) == 12
    run = alignkit.open_run("run")
    assert run.unmatched["reason"].to_list() == ["stated disjointness"] * 2
    assert "stated disjointness" in str(run.explain(run.unmatched["node"][0]))
