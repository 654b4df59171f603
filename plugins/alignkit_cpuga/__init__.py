"""CPUGA (Pei, Yu, Yu and Zhang, "Graph Alignment with Noisy Supervision", WWW 2022)."""

from alignkit import hookimpl


@hookimpl
def alignkit_noise_handlers() -> dict[str, str]:
    return {"cpuga": "alignkit_cpuga.handler:Cpuga"}
