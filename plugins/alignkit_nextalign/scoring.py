"""The four-term score between the halves of two vectors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding


class FourTerms(nn.Module):
    """b * x = w1 <b1, x1> + w2 <b1, x2> + w3 <b2, x1> + w4 <b2, x2>.

    <., .> is the inner product or minus the L1 distance. The first half places a node in the
    source graph and the second in the target graph, so for b in the target the halves change roles.
    """

    def __init__(self, metric: str) -> None:
        super().__init__()
        self.metric = metric
        across = 0.1 if metric == "l1" else 0.0  # |w| has no gradient at 0
        self.weights = nn.Parameter(torch.tensor([[1, across], [across, 1]], device="cpu"))

    def factors(self, b: Tensor, x: Tensor, graph: int | None = None) -> tuple[Tensor, Tensor]:
        """Vectors whose plain inner product, or L1 distance, gives the score.

        `graph` is that of b. None takes the mean of both roles, which is symmetric in b and x.
        """
        roles = self.weights, self.weights.flip(0, 1)
        weights = (roles[0] + roles[1]) / 2 if graph is None else roles[graph]
        weights = weights[..., None] / weights.abs().sum(1).mean()
        if self.metric == "dot":
            first, second = x.unflatten(-1, (2, -1)).split(1, -2)
            return b, torch.addcmul(weights[:, 0] * first, weights[:, 1], second).flatten(-2)
        b, x = b.unflatten(-1, (2, 1, -1)), x.unflatten(-1, (1, 2, -1))
        return (weights.abs() * b).flatten(-3), (weights.abs() * x).flatten(-3)

    def forward(self, b: Tensor, x: Tensor, graph: int | None = None) -> Tensor:
        """(...) scores for broadcast vectors (..., d)."""
        b, x = self.factors(b, x, graph)
        return (b * x).sum(-1) if self.metric == "dot" else -(b - x).abs().sum(-1)

    def listed(self, table: Tensor, places: Tensor, x: Tensor, graph: int) -> Tensor:
        """(B, k) scores of each x (B, d) with the rows `places` (B, k) of `table` (U, d)."""
        # Where the queries share few rows, scoring them all costs less than copying them out.
        if self.metric == "dot" and len(table) <= 32 * places.shape[1]:
            table, x = self.factors(table, x, graph)
            return (x @ table.T).gather(1, places)
        return self(embedding(places, table), x[:, None], graph)
