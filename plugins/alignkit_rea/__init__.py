"""REA (Pei, Yu, Yu and Zhang, "Robust Cross-lingual Entity Alignment", KDD 2020)."""

from alignkit import hookimpl


@hookimpl
def alignkit_noise_handlers() -> dict[str, str]:
    return {"rea": "alignkit_rea.handler:Rea"}


@hookimpl
def alignkit_samplers() -> dict[str, str]:
    return {"adversarial": "alignkit_rea.sampler:Adversarial"}
