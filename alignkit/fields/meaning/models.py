"""Finds a sentence model in a folder or on Hugging Face, and says exactly which one it is."""

import hashlib
import logging
import re
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from alignkit.core.errors import InputError
from alignkit.fields.options import DEFAULT_MODEL

PINNED = {DEFAULT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"}
FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
COMMIT = r"[0-9a-f]{40}"
SAMPLES = 1024  # kilobytes that are read of each file of a folder, to tell one model from another


def cache_folder() -> Path:
    return user_cache_path("alignkit") / "meaning"


@dataclass(frozen=True)
class Model:
    """`revision` is a commit on Hugging Face, or a digest of a folder's files."""

    name: str
    revision: str

    @classmethod
    def find(cls, given: str) -> "Model":
        """From a folder, `NAME` or `NAME@REVISION`. A name is resolved once on each machine."""
        if (folder := Path(given).expanduser()).is_dir():
            return cls(str(folder.absolute()), _digest(folder))
        name, _, revision = given.partition("@")
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
            raise InputError(
                f"meaning.model={given} is neither a folder nor a name on Hugging Face, such as "
                "sentence-transformers/LaBSE."
            )
        revision = revision or PINNED.get(name, "main")
        if re.fullmatch(COMMIT, revision):
            return cls(name, revision)
        return cls(name, _snapshot(name, revision).name)

    @property
    def cache(self) -> Path:
        """The folder for this model's vectors and compiled network."""
        return cache_folder() / f"{Path(self.name).name}-{self.revision[:16]}"

    def folder(self) -> Path:
        """The model's own files, which are downloaded if they are not here yet."""
        if not Path(self.name).is_absolute():
            return _snapshot(self.name, self.revision)
        if Model.find(self.name) != self:
            raise InputError(f"The model in {self.name} has changed since the run. Repeat the run.")
        return Path(self.name)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        if not any(part.startswith(".") for part in path.relative_to(folder).parts):
            size = path.stat().st_size
            digest.update(f"{path.relative_to(folder).as_posix()} {size}".encode())
            with path.open("rb", buffering=0) as file:
                for start in range(0, size, max(size // SAMPLES, 1024)):
                    file.seek(start)
                    digest.update(file.read(1024))
    return digest.hexdigest()[:32]


def _snapshot(name: str, revision: str) -> Path:
    """Only a finished download is listed, so one that was cut off is taken up again."""
    listing = cache_folder() / "downloads" / re.sub(r"[^\w.-]", "--", f"{name}@{revision}")
    try:
        listing.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{listing}.lock"):
            if (folder := _listed(listing)) is None:
                folder = _download(name, revision)
                files = [str(path) for path in folder.rglob("*") if path.is_file()]
                listing.write_text("\n".join([str(folder), *files, ""]))
    except OSError:  # a cache that cannot be written only costs a question to the hub
        return _listed(listing) or _download(name, revision)
    return folder


def _listed(listing: Path) -> Path | None:
    paths = listing.read_text().splitlines() if listing.is_file() else []
    return Path(paths[0]) if paths and all(Path(path).exists() for path in paths) else None


def _download(name: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download

    logging.getLogger("alignkit").info("Fetching the model %s from Hugging Face.", name)
    try:
        for patterns in FILES, [*FILES, "*.bin"]:  # old models have no safetensors
            found = snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns=OTHER_RUNTIMES
            )
            if any(path.suffix in (".safetensors", ".bin") for path in Path(found).rglob("*")):
                return Path(found)
        raise OSError("there are no weights among its files")
    except Exception as error:  # the hub's client passes on those of whichever transport it uses
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Could not download the model {name} from Hugging Face ({cause}). Check its name and "
            "the connection, and run the command again. Or give a folder with meaning.model, or "
            "set names=text."
        ) from error
