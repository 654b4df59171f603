"""The constants of consensus that are neither fitted to a problem nor recipe options.

The features and their starting weights are in `features.py`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    # The graphs
    max_kinds: int = 4096
    """Kinds of edge that are told apart. The rarest beyond these count as one."""
    max_parallel_edges: int = 8
    """Edges that count between two nodes, the rarest kinds. Time grows with their square."""
    weight_classes: int = 3
    """The quantile classes into which edge weights fall."""
    least_agreement: float = 0.05
    """What two kinds of edge that never meet count, beside 1 for a typical shared edge."""

    # The search
    small_graph: int = 2000
    """Up to this many nodes, it costs little to keep more candidates and fainter messages."""
    small_graph_candidates: int = 3
    """The factor on the option `candidates` for a small graph."""
    message_width: tuple[int, int] = (4, 12)
    """The partners that one message names, on large and on small graphs."""
    message_floor: tuple[float, float] = (0.02, 0.005)
    """The least probability that is sent, likewise."""
    full_effort_nodes: int = 80_000
    """Under this many nodes, the option `effort` is raised in proportion. Over it, the lists of
    candidates grow shorter in proportion."""
    least_room: float = 1 / 3
    """They keep this share. Most nodes soon have no doubt, and the rest then get full lists."""
    sure_probability: float = 0.995
    sure_logit: float = 5.0
    """A node with a pair above both gets a short search."""
    sure_candidates: int = 10
    """The full length of its list."""
    random_pairs: int = 8000
    """Random pairs that show what a pair which the search does not find is like."""
    max_unfound_ratio: float = 30
    """How many such typical pairs one unfound seed can be worth."""
    unfound_exponent: float = 0.5
    """The power of its odds by which an unfound seed is compared with them."""

    # Held-out seeds
    folds: int = 5
    """Each hides this part of the seeds, so that the rest still spread as all would."""
    least_to_hold_out: int = 10
    """With fewer seeds each is needed, and the weights keep their defaults."""
    max_held_out: int = 1000
    """Seeds that one fold hides."""
    decoys: float = 0.7
    """Seeds that a fold turns into decoys, for each one that it hides."""
    enough_held_out: int = 800
    """No more folds are run than hide this many seeds in all."""
    fold_edges: int = 1_000_000
    """Nor more than hold this many edges in all."""

    # Fitting
    l2_penalty: float = 3.0
    """The precision of the Gaussian prior that holds the weights near their defaults."""
    early_rounds: int = 3
    """Rounds that are fitted twice, since the weights still move fast."""
    spreading: float = 1.02
    """The growth in matches that earns another round."""
    least_overlap: float = 0.03
    """The least share of nodes that is taken to have a partner."""
    least_unfound: float = 0.05
    """The least share of unmatched nodes that is taken to have a partner yet to be found."""
    partnerless_prior: float = 10
    """Imaginary nodes with no partner, where the seeds are too few to give decoys."""
    round_decoy_weight: float = 0.37
    """What nodes with no partner count in the weights of the rounds. At 1 the matches stop
    spreading and rank worse. Calibration counts them whole, so the confidence is not biased."""
    loose_overlap_seeds: int = 280
    """With this many seeds they count half of that, since the overlap is then known loosely."""
    hopeful_quantile: float = 0.85
    """The rounds take this quantile of the overlap, since caution without cause halts them."""
    weak_vote: float = 5
    """The most by which a weak seed multiplies its pair's odds."""

    # Calibration
    sureness_exponent: float = 3
    """A node's rate of sure matches is the sum of its probabilities to this power."""
    whole_overlap_prior: float = 0.3
    """The prior odds that every node of the smaller graph has a partner."""
    easy_share: float = 0.15
    """The best placed seeds, which would be found if they were right."""
    found_ratio: float = 3
    """A seed counts as found if its pair's odds are this many times those of chance."""
    overlooked_spread: float = 2
    """The standard deviation of the prior on the log of `Model.overlooked`."""
    final_gain: float = 1.6
    """The intercept rises by this times the error rate of a fold's sure claims."""
    gain_by_slope: float = 2.5
    """That factor is at most this times the slope: more seeds do not tell twins apart."""
    wanted_error: float = 0.3
    lenient_ceiling: float = 0.97
    """If the curve's error is above the first and its ceiling below the second, all folds run."""
    calibration_steps: int = 5
    """Turns between the seed noise, the overlap and the curve, which depend on each other."""
    calibration_prior: tuple[float, float] = (0.0, 1.1)
    calibration_penalty: tuple[float, float] = (0.5, 12)
    """The means and the precisions of the priors on the curve's intercept and slope."""
    impostors: tuple[float, float] = (0.12, 0.25)
    """The ceiling is 1 less these factors times the error rate of sure claims, and its square."""
    answer_shift: float = 0.5
    """How far reviewed pairs are expected to move the log-odds."""
    answer_distrust: float = 0.02
    """The prior odds that some matches are baseless however sure they look."""
    answer_error: float = 0.01
    """The chance that a reviewer's answer is a slip."""
    correction_rate: float = 0.7
    """The chance that someone who only corrects mistakes goes on to correct one more."""

    hard_cases: float = 0.1
    """The prior odds that the answers are hard cases, which say nothing of the other matches."""

    # The start
    fair_sample: int = 200
    """Right seeds that teach more than the fields' matches do, which are the easy ones."""
    least_agreeing: float = 0.1
    """Seeds that agree less often with the fields' matches are not borne out by them."""
    stray: float = 0.05
    """The share of nodes that names may match by accident, so that the structure gets a try."""
    sure: float = 0.9
    """Above this a match can stand in for a seed."""
    scout_economy: int = 3
    """The scout divides `effort` and `candidates` by this, since it seeks only plain matches."""
    impostor_decay: float = 0.7
    """This to the power k + 1 bounds the impostors with k shared neighbours, for each match."""
    reseeded: tuple[float, int] = (1 / 3, 1000)
    """The share of the scout's matches that is fitted to, and the number that a fit needs."""
    sure_guess: float = 0.8
    """A guess from structure below this has only a small vote, and nothing is fitted to it."""
    guess_impostors: float = 0.4
    """Times the squared share of edges that are not conserved, the sure guesses that are wrong."""
    edges_say: float = 1 / 3
    """Their weight beside fields that miss no match: enough to tell namesakes apart."""
    no_veto: float = -9.0
    """The log-odds below which neither the fields nor consensus speak any louder against a pair."""
    fields_error: float = 0.5
    """The standard error of the fields' log-odds, as seen on data whose truth is known."""

    # Checks
    few_seeds: int = 20
    """Fewer pairs than this are too few to measure a share on."""
    least_signal: float = 18.0
    """Taken off the signal, in nats: fitted weights find even random seeds a little."""
    signal_prior: float = 5.0
    """The log-odds that seeds carry a signal, before any is held out."""
    doubt: float = 0.1
    """What is left of a probability that rests on seeds with no signal, so that it still ranks."""
    telling_edges: float = 10
    """Fewer edges among some pairs cannot show that they share too few."""
    degree_lift: float = 1.1
    """Pairs must share this many times the edges that stand-ins of like degree do."""
    plainly_right: float = 0.3
    """That test is for seeds of which this share looks right. Fewer could fail it by bad luck."""
    least_alike: float = 0.05
    """The Jaccard index of neighbours below which a node is hardly taken for another."""

    # An encoder
    encoder_candidates: int = 20
    """The candidates that it adds for each node with no sure match."""
    most_comparisons: float = 2e9
    """Above this many pairs of such nodes, it only weighs the candidates that there are."""
    close_rivals: tuple[float, float] = (0.01, 0.1)
    """The probabilities of pairs that the edges speak for, but that are nearly all wrong."""
    echo: float = 0.05
    """If it scores those this share of the way from random pairs to matches, it reads the edges."""
    false_picks: float = 0.02
    """The false discovery rate at which its first candidates are taken on their lead alone."""

    # The answer
    averaged_rounds: int = 3
    """The last rounds are averaged, since near ties flip from one to the next."""
    explained_candidates: int = 3
    """The candidates of each node whose log-odds are broken down by feature."""


HYPERPARAMETERS = Hyperparameters()
