"""NeXtAlign (Zhang, Tong, Jin, Xia and Guo, KDD 2021), and FINAL, from which it is derived."""

from alignkit import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {"nextalign": "alignkit_nextalign.encoder:NextAlign"}


@hookimpl
def alignkit_samplers() -> dict[str, str]:
    return {
        "consistency_disparity": "alignkit_nextalign.samplers:ConsistencyDisparity",
        "positive": "alignkit_nextalign.samplers:PositiveCorrelation",
    }


@hookimpl
def alignkit_matchers() -> dict[str, str]:
    return {"final": "alignkit_nextalign.final:Final"}
