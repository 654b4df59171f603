"""Runs a sentence model: BERT's kin on ONNX Runtime, and any other, or a GPU, through torch."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from ctypes import CDLL
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from alignkit.arrays import Floats
from alignkit.compute.threads import in_slices
from alignkit.core.errors import InputError
from alignkit.fields.meaning.models import Model

#: From texts to (len(texts), d) vectors of any length.
Runtime = Callable[[list[str]], Floats]
BATCH_TOKENS = 512
MOST_TOKENS = 96  # the start of a long text says what it is about
#: The kinds of model whose layers are BERT's, and whether their positions start after the padding.
BERTS = {"bert": False, "roberta": True, "xlm-roberta": True, "camembert": True}
POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first"}
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {"Tanh": np.tanh, "Identity": np.positive}


@cache
def device_of(accelerator: str) -> str:
    """torch's name for it. torch is slow to import, so `auto` first looks for CUDA's driver."""
    if accelerator == "cpu" or (accelerator == "auto" and not _has_driver()):
        return "cpu"
    import torch

    if gpus := torch.cuda.device_count() if torch.cuda.is_available() else 0:
        rank = os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0
        return f"cuda:{int(rank) % gpus}"
    if accelerator == "auto":
        return "cpu"
    raise InputError("torch finds no CUDA GPU to embed texts on. Set trainer.accelerator=cpu.")


def _has_driver() -> bool:
    with suppress(OSError):
        return bool(CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1"))
    return False


def load(model: Model, device: str) -> Runtime:
    folder = model.folder()
    try:
        if device == "cpu" and Compiled.suits(folder):
            return Compiled(folder, model.cache / "layers-1.onnx")
        return through_torch(folder, device)
    except ImportError:
        raise
    except Exception as error:  # the readers of tokenizers and weights raise plain exceptions
        raise InputError(
            f"{folder} holds no sentence model that can be read ({error}). If it is a download, "
            "delete that folder and run again. Or choose another with meaning.model."
        ) from error


def through_torch(folder: Path, device: str) -> Runtime:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device=device, local_files_only=True)
    with suppress(AttributeError):  # a model of static word vectors has no limit to set
        model.max_seq_length = min(model.max_seq_length or MOST_TOKENS, MOST_TOKENS)
    batch = 32 if device == "cpu" else 256
    return lambda texts: model.encode(texts, batch_size=batch, show_progress_bar=False)


class Compiled:
    """The layers run in ONNX Runtime. The table of tokens, most of a model, stays on disk."""

    @staticmethod
    def suits(folder: Path) -> bool:
        config, modules = _json(folder / "config.json"), _modules(folder)
        kinds = [kind for kind, _ in modules]
        return (
            config.get("model_type") in BERTS
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and config.get("dtype", config.get("torch_dtype")) != "bfloat16"
            and not _json(folder / "config_sentence_transformers.json").get("default_prompt_name")
            and all((folder / name).exists() for name in ("model.safetensors", "tokenizer.json"))
            and kinds[:2] == ["Transformer", "Pooling"]
            and kinds[2:] in ([], ["Normalize"], ["Dense"], ["Dense", "Normalize"])
            and _pooling(modules[1][1]) is not None
            and all(_activation(path) for kind, path in modules if kind == "Dense")
        )

    def __init__(self, folder: Path, compiled: Path) -> None:
        from safetensors import safe_open
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        config, modules = _json(folder / "config.json"), dict(_modules(folder))
        self.file: Any = safe_open(folder / "model.safetensors", "np")
        table = next(key for key in self.file.keys() if "word_embeddings" in key)  # noqa: SIM118
        self.prefix, self.words = table.partition("embeddings.")[0], self.file.get_slice(table)
        first = config["pad_token_id"] + 1 if BERTS[config["model_type"]] else 0
        self.places = self._weight("embeddings.position_embeddings.weight")[first:]
        self.places += self._weight("embeddings.token_type_embeddings.weight")[0]
        self.pooling, self.dense = _pooling(modules["Pooling"]), None
        if path := modules.get("Dense"):
            self.dense = load_file(path / "model.safetensors"), _activation(path)
        self.lower = _json(folder / "sentence_bert_config.json").get("do_lower_case")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(MOST_TOKENS, len(self.places)))
        self.session = self._session(config, compiled)

    def __call__(self, texts: list[str]) -> Floats:
        """Texts of one length form a batch, which then needs no padding and no mask."""
        ids = [self.tokenizer.encode(text.lower() if self.lower else text).ids for text in texts]
        lengths, batches = np.array(list(map(len, ids))), []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, -(-len(rows) * length // BATCH_TOKENS))
        pooled = in_slices(
            lambda part: self._pooled([ids[row] for row in batches[part.start]]), len(batches), 1
        )
        vectors = np.concatenate(pooled)[np.argsort(np.concatenate(batches))]
        if self.dense is None:
            return vectors
        layer, activation = self.dense
        return activation(vectors @ layer["linear.weight"].T + layer.get("linear.bias", 0))

    def _pooled(self, ids: list[list[int]]) -> Floats:
        tokens, place = np.unique(ids, return_inverse=True)
        words = np.concatenate([self.words[token : token + 1] for token in tokens.tolist()])
        embedded = words[place.reshape(len(ids), -1)] + self.places[: len(ids[0])]
        states = self.session.run(None, {"embedded": embedded})[0].reshape(embedded.shape)
        return states[:, 0] if self.pooling == "first" else states.mean(1)

    def _weight(self, name: str) -> Floats:
        return self.file.get_tensor(self.prefix + name).astype(np.float32)

    def _session(self, config: dict[str, Any], compiled: Path) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side instead
        # Its fused layer normalisation is slower than the plain one.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        providers = ["CPUExecutionProvider"]
        with suppress(Exception):  # a missing or damaged file is made again
            return onnxruntime.InferenceSession(compiled.read_bytes(), options, providers)
        from alignkit.fields.meaning.network import compiled_layers

        layers, partial = compiled_layers(config, self._weight), f"{compiled}.{os.getpid()}"
        with suppress(OSError):
            compiled.parent.mkdir(parents=True, exist_ok=True)
            Path(partial).write_bytes(layers)
            Path(partial).replace(compiled)
        return onnxruntime.InferenceSession(layers, options, providers)


def _json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8")) if path.is_file() else {}


def _modules(folder: Path) -> list[tuple[str, Path]]:
    listed = _json(folder / "modules.json")
    return [(one["type"].rpartition(".")[2], folder / one["path"]) for one in listed]


def _pooling(folder: Path) -> str | None:
    """Old models have a flag for each mode, and new ones name it."""
    config = _json(folder / "config.json")
    flagged = [k.removeprefix("pooling_mode_") for k, v in config.items() if v is True]
    modes = [config["pooling_mode"]] if "pooling_mode" in config else flagged
    modes = [mode for mode in modes if mode != "include_prompt"]
    return POOLINGS.get(str(modes[0])) if len(modes) == 1 else None


def _activation(folder: Path) -> Any:
    name = _json(folder / "config.json").get("activation_function", "").rpartition(".")[2]
    return (folder / "model.safetensors").exists() and ACTIVATIONS.get(name)
