"""From any scores to one-to-one matches with probabilities: what `Matcher.choose` does."""
