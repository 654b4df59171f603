"""What readers and writers must do."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.io.readers.reader import InputFile
from alignkit.testing.contract import Subject

MATCHES = pl.DataFrame(
    {
        "source": ["http://a.example/Zürich", "http://a.example/007"],
        "target": ["http://b.example/苏黎世", "http://b.example/Bond"],
        "confidence": [1.0, 0.25],
        "source_label": ['Zürich, "the" <city> & lake', None],
        "target_label": ["苏黎世", None],
    }
)


class ReaderContract(Subject):
    def content(self) -> bytes:
        self.require(self.sample, "checks() needs sample=, the path of a file that it reads")
        return Path(self.sample).read_bytes()

    def read(self, content: bytes) -> list[Graph | pl.DataFrame]:
        """What `graph` and `pairs` make of a file, where they do not refuse it."""
        found, name = [], Path(self.sample).name
        with suppress(InputError):
            found.append(self.component().graph(InputFile(name, "source", content)))
            self.require_graph(found[-1])
        with suppress(InputError):
            found.append(self.component().pairs(InputFile(name, "seeds", content)))
            self.require_pairs(found[-1])
        return found

    def require_graph(self, graph: Graph) -> None:
        self.require(isinstance(graph, Graph), "graph() must return a Graph")
        self.require(all(isinstance(name, str) for name in graph.ids), "ids must be text")
        limits = {"heads": graph.size, "tails": graph.size, "kinds": len(graph.relations) or 1}
        for name, limit in limits.items():
            column = getattr(graph, name)
            whole = isinstance(column, np.ndarray) and column.dtype.kind in "iu"
            fits = whole and column.shape == (len(graph.heads),)
            self.require(fits, f"{name} must be an integer array with an entry for each edge")
            self.require(((column >= 0) & (column < limit)).all(), f"{name} must be below {limit}")

    def require_pairs(self, pairs: pl.DataFrame) -> None:
        self.require(isinstance(pairs, pl.DataFrame), "pairs() must return a Polars frame")
        text = all(pairs.schema.get(side) == pl.String for side in ("source", "target"))
        self.require(text, "pairs() must give the text columns source and target")

    def check_sample(self) -> None:
        found = self.read(self.content())
        sizes = [part.size if isinstance(part, Graph) else len(part) for part in found]
        self.require(any(sizes), f"it must find a graph or pairs in {self.sample}")

    def check_damaged_files(self) -> None:
        """Each is read or refused with `InputError`. Any other exception would be a crash."""
        content = self.content()
        middle = len(content) // 2
        cut = [content[: len(content) * eighths // 8] for eighths in range(8)]
        for damaged in (*cut, content[middle:], content[:middle] + b"\xff\0" + content[middle:]):
            self.read(damaged)


class WriterContract(Subject):
    def written(self, matches: pl.DataFrame) -> bytes:
        with TemporaryDirectory() as folder:
            path = Path(folder, f"matches{self.component.suffix}")
            self.component().write(matches, path)
            alone = list(Path(folder).iterdir()) == [path]
            self.require(alone, "write() must make the file that it is given, and no other")
            return path.read_bytes()

    def check_suffix(self) -> None:
        suffix = getattr(self.component, "suffix", "")
        self.require(suffix.startswith("."), "it needs a `suffix` that starts with a dot")

    def check_rows(self) -> None:
        files = {self.written(MATCHES.head(count)) for count in range(len(MATCHES) + 1)}
        self.require(len(files) == len(MATCHES) + 1, "every match must show in the file")

    def check_awkward_ids(self) -> None:
        """Ids that differ give files that differ, unless they are refused by name."""
        seen: dict[bytes, str] = {}
        for name in ("7", "007", "7.0", "a b", "a_b", "a%20b", "a,b", '"a"', "a", "A", "é", "e"):
            try:
                content = self.written(MATCHES.head(1).with_columns(source=pl.lit(name)))
            except InputError as error:
                self.require(name in str(error), f"its refusal of the id {name!r} must name it")
                continue
            other = seen.setdefault(content, name)
            self.require(other == name, f"it must keep the ids {other!r} and {name!r} apart")
