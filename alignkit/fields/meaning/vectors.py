"""Texts' vectors, each computed once and then kept on disk by model and text."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from alignkit.arrays import Floats
from alignkit.core.errors import InputError
from alignkit.fields.meaning import runtimes
from alignkit.fields.meaning.models import Model

PACKAGES = "huggingface_hub", "onnx", "onnxruntime", "sentence_transformers"
CHUNK = 1000  # texts that are embedded and stored together
LOCKS = 64
log = logging.getLogger("alignkit")


def check_installed() -> None:
    if missing := [name for name in PACKAGES if find_spec(name) is None]:
        raise InputError(
            f"names=semantic needs the packages {', '.join(missing)}. Install them, or alignkit's "
            "extra `semantic`, or set names=text."
        )


class Embedder:
    """The model is loaded only when a text is not in the cache."""

    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model, self.device, self.cache = model, device, Cache(model.cache / "vectors-1.sqlite")

    def __call__(self, texts: list[str]) -> Floats:
        """(len(texts), d) unit vectors."""
        found = self.cache.get(sorted(set(texts)))
        missing = set(texts) - found.keys()
        if len(missing) > CHUNK:
            log.info("Embedding %s texts with %s.", f"{len(missing):,}", self.model.name)
        # Processes that share the cache share the work: each passes over what another is at, and
        # comes back for it. They cut the same chunks, since these are of all the texts.
        chunks = _chunks(texts, missing)
        for timeout in (0, -1):
            for number, chunk in _tracked(list(chunks.items())):
                with suppress(Timeout), self.cache.lock(number % LOCKS, timeout):
                    found |= self.cache.get(chunk)
                    found |= self._embedded([text for text in chunk if text not in found])
                    del chunks[number]
        vectors = np.frombuffer(b"".join(found[text] for text in texts), "<f2")
        return vectors.reshape(len(texts), -1 if texts else 0).astype(np.float32)

    @cached_property
    def _runtime(self) -> runtimes.Runtime:
        return runtimes.load(self.model, self.device)

    def _embedded(self, texts: list[str]) -> dict[str, bytes]:
        if not texts:
            return {}
        vectors = np.asarray(self._runtime(texts), np.float32)
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        found = {
            text: row.tobytes() for text, row in zip(texts, vectors.astype("<f2"), strict=True)
        }
        self.cache.put(found)
        return found


@lru_cache(maxsize=2)
def embedder(model: Model, device: str) -> Embedder:
    """One for all the fields, and for all the queries of a look-up."""
    return Embedder(model, device)


def _chunks(texts: list[str], missing: set[str]) -> dict[int, list[str]]:
    chunks: dict[int, list[str]] = {}
    for at, text in enumerate(sorted(set(texts), key=lambda text: (len(text.encode()), text))):
        if text in missing:
            chunks.setdefault(at // CHUNK, []).append(text)
    return chunks


def _tracked(chunks: list[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    for done, chunk in enumerate(chunks):
        if len(chunks) > 1:
            logging.getLogger("alignkit.progress").debug(
                "Embedding, %d%%.", 100 * done / len(chunks)
            )
        yield chunk


class Cache:
    """It holds digests, and not the texts. One that is damaged or read-only costs only time."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, texts: list[str]) -> dict[str, bytes]:
        found, query = {}, "SELECT vector FROM vectors WHERE key = ?"
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for text in texts:
                if row := database.execute(query, [_key(text)]).fetchone():
                    found[text] = row[0]
        return found

    def put(self, vectors: dict[str, bytes]) -> None:
        rows = [(_key(text), vector) for text, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def lock(self, number: int, timeout: float) -> Iterator[None]:
        lock = FileLock(self.path.with_name(f"{number}.lock"))
        try:
            held = lock.acquire(timeout)
        except Timeout:
            raise
        except OSError:
            held = nullcontext()  # type: ignore[assignment]
        with held:
            yield

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
                database.execute("BEGIN")
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.path.unlink(missing_ok=True)
            raise


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
