"""Offers the `transe` encoder to alignkit."""

from alignkit import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {"transe": "alignkit_transe.encoder:TranseEncoder"}
