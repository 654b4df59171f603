"""NeXtAlign (Zhang, Tong, Jin, Xia and Guo, KDD 2021), and FINAL and BRIGHT, on which it builds."""

from alignkit import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {
        "nextalign": "alignkit_nextalign.encoder:NextAlign",
        "bright": "alignkit_nextalign.bright:Bright",
    }


@hookimpl
def alignkit_samplers() -> dict[str, str]:
    return {
        "consistency_disparity": "alignkit_nextalign.samplers:ConsistencyDisparity",
        "positive": "alignkit_nextalign.samplers:PositiveCorrelation",
    }


@hookimpl
def alignkit_matchers() -> dict[str, str]:
    return {"final": "alignkit_nextalign.final:Final"}
