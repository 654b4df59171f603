"""The constants of the model of fields. Everything else in it is fitted to the problem.

They were chosen on the suite. Readers of values and searches keep their own limits.
"""

# Weights
KNOTS = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 1)
"""The similarities at which a comparison's curve is fitted."""
IMAGINED_MATCHES = 8.0
"""They mostly agree and are more often near than far, so that few matches still give a curve."""
ASTRAY = 0.05
"""The share of true pairs that agree no more than strangers do."""
RARE_FROM = 0.7
"""The similarity from which a value's rarity begins to count."""
REPETITION = 0.3
"""Before any fitting, F fields count as F^(1 - this), since they repeat each other."""
TERM_CONTEXT = 0.02
"""An ontology's term is defined by its name, while two authors describe and place it differently.
So before any fitting, fields that are derived count so much."""
FACTOR_PENALTY, LEAST_FACTOR = 80.0, 0.1
"""The precision of the prior on a comparison's factor, and the least share of it that stays. Under
a looser prior, a few relatives teach the fit that what tells them apart does not matter."""
ROUNDS = 4
"""Of fitting the weights to the matches that the last weights gave."""

# Rivals
RIVAL_WEIGHTS = (0.49, 0.17, 0.17, 0.17)
"""What a node's four best other candidates count in the level of its rivals."""
THINNING, TERM_THINNING = 0.75, 0.5
"""The best look-alikes thin out faster than their runners-up, by this factor on the spacing. Those
of an ontology's term do so faster still, since its authors have named them to be told apart."""
LOOK_ALIKES = 1.5
"""The most look-alikes that are expected above the level of the rivals."""
FREE_LOOK_ALIKES, IMAGINED_LOOK_ALIKES = 0.8, 70
"""Their number as it is counted in two random samples, and the weight of that before any count."""
SHRINKAGE = 0.25
"""Four rivals show a node's level only roughly, so the usual level has this share in it."""
RELATIVES, RELATIVES_REACH, LEAST_DIFFERENCE = 0.014, 9.0, 0.25
"""A node's relatives in one spacing at that level, and the spacings over which they thin out. They
also grow rare towards full agreement, with the square of their distance from it plus the third."""
FAR_LEAD, USUAL_SECONDS, IMAGINED_LEADS = 3.0, 0.06, 60
"""A candidate leads by far from so many gaps on. Relatives explain that share of such leads being
followed by a second, and so many leads without one are added to the count."""
LEAST_SPREAD = 0.1
"""Of the distance of such seconds from full agreement."""

# Matches
NEAR, FAR = (0.02, 0.06, 0.15), ((0.25, 0.2), (0.5, 0.27), (0.7, 0.37))
"""How far a match may be from full agreement, where its rivals are at 1: the scales of three
exponentials, and the means and deviations of three normals. Their shares are fitted."""
UNSEEN = 0.33
"""For each match of the far kinds, those that look no better than their rivals, if there is one
field. It falls with the root of the number of fields, which would all have to fail."""
IMAGINED_ROWS = (8, 6)
"""Rows that are added to the count, and those with a partner: a short list is mostly a look-up."""
SPARE = 0.02
"""However well the rest match, this share of the nodes may have no partner."""

# Conflicts
CONFLICT = {"parts": 0.75, "numerals": 0.25, "codes": 0.5, "dates": 0.82, "places": 0.4}
"""The similarity under which two values plainly differ. Other comparators ask for equality."""
SLIP = 0.003
"""The rate of plain conflicts in the true pairs of clean data."""
TWINS = 0.02
"""The share of would-be matches that may be relatives, even where hardly any is seen."""
ALIASES = 0.3
"""A field in which this share of the would-be matches conflict holds aliases, half of the time."""
COINCIDENCE = 0.03
"""The chance that relatives agree in a second kind of individual field, or in a code."""
SAME_CODE, OTHER_NUMERALS = 5.0, 0.4
"""Factors on a likelihood ratio. A variant or a sequel seldom has the same code, and often has
other numerals, however messy the data are."""

# Entities
COPY_GAP = 5.0
"""Candidates that together lead all others by this many spacings may be copies of one record."""
LOOSELY_ALIKE = 0.3
"""The share of full agreement from which records start in one entity, before it is tested."""
UNSEEN_LINKS = 2
"""Of the pairs between two groups that no search found, this many count as those of strangers."""
HALFWAY, STEEPNESS, CAUTION = 0.43, 16.0, 12.0
"""Large entities lie too close together for a lead alone to show them. So where nearly all records
have a duplicate, a share of full agreement above the first adds the second to the log-odds for each
unit. Where few have one, each unit below it takes the third."""
MOST_BASE_RATE = 2.0
"""The log-odds that a record has a duplicate count up to here, or any two entities would join."""
