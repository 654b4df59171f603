"""Dual-AMN (Mao, Wang, Wu and Lan, "Boosting the Speed of Entity Alignment 10x", WWW 2021)."""

from alignkit import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {"relational": "alignkit_relational.encoder:Relational"}
