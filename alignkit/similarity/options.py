"""The recipe's `fields:` section."""

from alignkit.core.contracts import Options


class FieldOptions(Options):
    pass
