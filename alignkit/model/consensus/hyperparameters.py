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
    sketch_width: int = 64
    """The width of the random vectors that stand for nodes and kinds."""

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
    """Under this many nodes, the option `effort` is raised in proportion."""
    sure_probability: float = 0.995
    sure_logit: float = 5.0
    """A node with a pair above both gets a short search."""
    random_pairs: int = 8000
    """Random pairs that show what a pair which the search does not find is like."""
    max_unfound_ratio: float = 30
    """How many such typical pairs one unfound seed can be worth."""
    unfound_exponent: float = 0.5
    """The power of its odds by which an unfound seed is compared with them."""
    competition_sweeps: int = 8
    """Run to convergence, belief propagation would turn a near tie into a certainty."""

    # Held-out seeds
    folds: int = 5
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
    error_margin: float = 0.4
    """The intercept falls by this times its variance, times the odds of a false claim."""
    ceiling_margin: float = 2.0
    """The ceiling is divided by 1 plus this times the cubed variance, times those odds."""
    wanted_error: float = 0.3
    lenient_ceiling: float = 0.97
    """If the curve's error is above the first and its ceiling below the second, all folds run."""
    calibration_steps: int = 5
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

    # Checks
    few_seeds: int = 20
    """Fewer cannot show that they carry no signal."""
    least_signal: float = 15.0
    """In nats. Fitting the weights to random seeds alone gains about half of this."""
    least_chance_edges: float = 10
    degree_lift: float = 1.1
    """Where degrees alone give seeds that many shared edges, they need this factor more."""
    plainly_right: float = 0.3
    """That test is for seeds of which this share looks right. Fewer could fail it by bad luck."""
    doubt: float = 0.1
    """What is left of a probability that rests on seeds with no signal."""

    # The answer
    averaged_rounds: int = 3
    explained_candidates: int = 3
    """The candidates of each node whose log-odds are broken down by feature."""


HYPERPARAMETERS = Hyperparameters()
