"""The recipe keys of the `nextalign` encoder."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from alignkit import Options


class NextAlignOptions(Options):
    dim: int = Field(default=256, ge=2, multiple_of=2)
    """The width of a node's vector: two halves, one for each graph."""
    model: Literal["full", "rwr", "relgcn_u", "relgcn_c"] = "full"
    """What the linear layer reads: RWR scores, RelGCN-U, RelGCN-U under attention, or all."""
    attributes: bool = True
    """Use the numeric attributes that both graphs have, if any."""
    attribute_weight: PositiveFloat = 0.4
    """Their weight at the start, beside an RWR position of length 1."""
    columns: PositiveInt = 256
    """The most anchor columns that a node keeps: those of its nearest anchors."""
    restart: float = Field(default=0.15, gt=0, lt=1)
    """The restart probability of the random walks."""
    walk_length: PositiveInt = 5
    """The longest walk that counts towards an RWR score."""
    power: PositiveFloat = 0.4
    """RWR scores are raised to this power, so that far anchors count too. The slides: 1."""
    centre: bool = True
    """Subtract each graph's mean position, which says nothing about a node. The slides: false."""
    alpha: float = Field(default=0.5, gt=0, lt=1)
    """A RelGCN layer's weight on the neighbours, against the node itself."""
    relgcn_weight: PositiveFloat = 0.1
    """The length of RelGCN-U's output, beside an RWR position of length 1."""
    score: Literal["dot", "l1"] = "dot"
    """Inner products of L2-normalised vectors, or L1 distances of L1-normalised ones."""
    sharpness: PositiveFloat = 10.0
    """Multiplies the scores in the loss."""
    cross_weight: NonNegativeFloat = 0.3
    """The weight of the cross-network loss, beside the within-network losses."""
    pair_weight: NonNegativeFloat = 0.5
    """The weight of finding a seed's partner with that seed hidden. The slides: 0."""
    learning_rate: PositiveFloat = 0.003
    """Adam's step size. The authors': 0.01."""
    batch_size: PositiveInt = 128
    """Seeds in a step, over all devices together. The authors': 300."""
    negatives: PositiveInt = 20
    """Negatives in each graph for each end of a seed."""

    @property
    def norm(self) -> int:
        """The p of the norm that every stage is normalised by."""
        return 1 if self.score == "l1" else 2
