"""What the user knows of the entities, as pairs of records."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, distinct
from alignkit.fields.agglomeration import (
    components,
)


class Known(NamedTuple):
    """Pairs (., 2) that the user gave. `hint` (M,) is the log-odds of each seed's confidence."""

    trusted: Ints
    forbidden: Ints
    answered: Ints
    seeds: Ints
    hint: Floats

    def unanswered(self, size: int) -> "Known":
        """Without the noes, and without the trusted entities that a yes is part of."""
        groups, yes = components(size, self.trusted), ~among(self.answered, self.forbidden)
        return self._replace(
            trusted=self.trusted[~np.isin(groups[self.trusted[:, 0]], groups[self.answered[yes]])],
            forbidden=self.forbidden[~among(self.forbidden, self.answered)],
            answered=self.answered[:0],
        )

    def of_first_copies(self, first: Ints) -> "Known | None":
        """With each record's `first` (N,) copy in its place. None if answers part some copies."""
        trusted, forbidden, answered = (distinct(np.sort(first[p], axis=1)) for p in self[:3])
        if (np.diff(components(len(first), trusted)[forbidden]) == 0).any():
            return None
        answered = answered[answered[:, 0] != answered[:, 1]]
        return self._replace(trusted=trusted, forbidden=forbidden, answered=answered)
