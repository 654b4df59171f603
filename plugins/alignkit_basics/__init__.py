"""The plain components: encoders, samplers, handlers, self-training and matchers."""

from alignkit import hookimpl


@hookimpl
def alignkit_encoders() -> dict[str, str]:
    return {
        "gcn": "alignkit_basics.gcn.encoder:Gcn",
        "mtranse": "alignkit_basics.baselines.translation:MTransE",
        "itranse": "alignkit_basics.baselines.translation:ITransE",
        "alignea": "alignkit_basics.baselines.translation:AlignEA",
        "mugnn": "alignkit_basics.baselines.attention:MuGnn",
        "alinet": "alignkit_basics.baselines.attention:AliNet",
        "nettrans": "alignkit_basics.baselines.nettrans:NetTrans",
        "ione": "alignkit_basics.baselines.proximity:Ione",
        "crossmna": "alignkit_basics.baselines.proximity:CrossMna",
    }


@hookimpl
def alignkit_samplers() -> dict[str, str]:
    return {
        "uniform": "alignkit_basics.samplers:Uniform",
        "degree": "alignkit_basics.samplers:Degree",
        "hard": "alignkit_basics.samplers:Hard",
    }


@hookimpl
def alignkit_noise_handlers() -> dict[str, str]:
    return {
        "none": "alignkit_basics.handlers:BelieveAll",
        "trusted_only": "alignkit_basics.handlers:TrustedOnly",
        "threshold": "alignkit_basics.threshold:Threshold",
    }


@hookimpl
def alignkit_pseudo_labelers() -> dict[str, str]:
    return {"mutual": "alignkit_basics.pseudo_labels:MutualNeighbours"}


@hookimpl
def alignkit_matchers() -> dict[str, str]:
    return {
        "nearest": "alignkit_basics.matchers.nearest:Nearest",
        "csls": "alignkit_basics.matchers.csls:Csls",
        "sinkhorn": "alignkit_basics.matchers.sinkhorn:Sinkhorn",
    }
