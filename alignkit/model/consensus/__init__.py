"""Neighbour consensus: two nodes match when their neighbours do."""

from alignkit.core.hooks import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {"propagation": "alignkit.model.consensus.propagation:Propagation"}


@hookimpl
def alignkit_noise_handlers() -> dict[str, str]:
    return {"consensus": "alignkit.model.consensus.handler:ConsensusHandler"}


@hookimpl
def alignkit_matchers() -> dict[str, str]:
    return {"consensus": "alignkit.model.consensus.matcher:ConsensusMatcher"}
