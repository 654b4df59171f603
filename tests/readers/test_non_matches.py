import polars as pl
import pytest

from alignkit import InputError
from alignkit.io.readers.load import read_pair_ids

SSSOM = (
    "subject_id\tpredicate_id\tobject_id\t{}\na\tskos:exactMatch\tx\t{}\nb\tskos:exactMatch\tz\t{}"
)
LABELLED = [
    "left_id,right_id,label\na,x,1\nb,z,0",
    "_id,ltable_id,rtable_id,label\n0,a,x,1.0\n1,b,z,-1",
    "source;target;match\na;x;Yes\nb;z;NO",
    "source,target,is_match,score\na,x,TRUE,0.4\nb,z,FALSE,0.9",
    "source,target,score\na,x,1\nb,z,0",
    "abt,buy,label\na,x,1\nb,z,0",
    "source,target,answer\na,x,y\nb,z,n",
    "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r,clerical_match_score\n"
    "s,a,t,x,0.9\ns,b,t,z,0.1",
    "a x 1\nb z 0",
    "a\tx\ttrue\nb\tz\tfalse",
    "a owl:sameAs x\nz owl:differentFrom b",
    SSSOM.format("reviewer_agreement", "", "-0.5"),
    SSSOM.format("predicate_modifier", "", "Not"),
    pl.DataFrame({"source": ["a", "b"], "target": ["x", "z"], "label": [True, False]}),
]


def named(problem, pairs):
    return sorted((problem.source.ids[u], problem.target.ids[v]) for u, v in pairs)


@pytest.mark.parametrize("role", ["seeds", "trusted"])
@pytest.mark.parametrize("given", LABELLED, ids=range(len(LABELLED)))
def test_a_row_marked_no_is_forbidden(inputs, role, given):
    found = inputs(**{role: given})
    assert named(found.problem, found.problem.seeds.pairs) == [("a", "x")]
    assert named(found.problem, found.problem.forbidden) == [("b", "z")]
    assert any("non-matches" in warning for warning in found.warnings)


def test_the_test_files_non_matches_reach_neither_truth_nor_problem(inputs, registry):
    found = inputs(test=LABELLED[0] + "\nc,y,1\nc,y,0")
    assert named(found.problem, found.truth.known) == [("a", "x")]
    assert not len(found.problem.forbidden)
    assert read_pair_ids(LABELLED[-1], "test", registry)["source"].to_list() == ["a"]


def test_choosing_the_ends_does_not_hide_the_label(inputs):
    problem = inputs(trusted="p,q,label\nx,a,1\nz,b,0", trusted_columns="q,p").problem
    assert named(problem, problem.forbidden) == [("b", "z")]


def test_a_file_may_hold_only_non_matches_and_they_overrule_seeds(inputs):
    problem = inputs(seeds="a x\nb z", trusted="source,target,label\nb,z,0\nghost,z,0").problem
    assert named(problem, problem.seeds.pairs) == [("a", "x")]
    assert named(problem, problem.forbidden) == [("b", "z")]


def test_a_trusted_pair_overrules_a_non_match_among_the_seeds(inputs):
    problem = inputs(seeds=LABELLED[0], trusted="b z").problem
    assert (len(problem.seeds), len(problem.forbidden)) == (2, 0)


def test_the_lowest_of_graded_scores_is_only_a_prior(seeds):
    assert seeds("a x 0.8\nb z 0") == {("a", "x"): 0.8, ("b", "z"): 0}


def test_undecided_rows_are_neither(inputs):
    problem = inputs(trusted="source,target,label\na,x,1\nb,y,\nc,z,unsure\nc,y,0.5").problem
    assert (len(problem.seeds), len(problem.forbidden)) == (1, 0)


def test_a_column_of_labels_that_nobody_filled_in_trusts_nothing(inputs):
    with pytest.raises(InputError, match=r"no pairs.*neither yes nor no"):
        inputs(trusted="source,target,is_match\na,x,")


def test_a_label_that_is_a_name_is_no_verdict(seeds):
    assert len(seeds("source,target,label\na,x,Ann\nb,y,No")) == 2


def test_yes_and_no_under_an_unknown_name_are_pointed_out(inputs):
    text = "source,target,ok\na,x,yes\nb,z,no"
    assert "seeds_columns=source:1,target:2,match:3" in inputs(seeds=text).warnings[0]
    assert len(inputs(seeds=text, seeds_columns="source:1,target:2,match:3").problem.forbidden) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("source,target,label\na,x,1\na,x,0", "line 3: 'a' = 'x' is marked as a non-match"),
        ("source,target,label\na,x,1\nb,y,0\nc,z,2", "line 4: '2' in label is neither"),
    ],
)
def test_unclear_labels_are_refused(inputs, content, message):
    with pytest.raises(InputError, match=message):
        inputs(trusted=content)
