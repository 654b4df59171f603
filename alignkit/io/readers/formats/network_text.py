"""Networks in text formats of their own: GML, LEDA, SIF and NetworkX's edge list."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, recognised
from alignkit.io.readers.edges import with_directions
from alignkit.io.readers.formats.header import COMMENT
from alignkit.io.readers.formats.parsing import parsing
from alignkit.io.readers.ids import number
from alignkit.io.readers.networks import graph_of_networkx
from alignkit.io.readers.reader import InputFile, Reader, shown
from alignkit.io.readers.table import NUMBER


class GMLReader(Reader):
    """A graph in GML. Its labels are the ids if each node has its own."""

    def graph(self, file: InputFile) -> Graph:
        import networkx as nx

        # Without this, NetworkX refuses a file that lists an edge twice.
        text = re.sub(
            r"(?m)(^|\s)graph\s*\[", r"\g<0> multigraph 1 ", file.utf8().decode(), count=1
        )
        with parsing(file, "GML"):
            network = nx.parse_gml(text.split("\n"), label=None)
        return graph_of_networkx(file, network, named_by="label")


class LEDAReader(Reader):
    """A graph in LEDA's format. Its labels are the ids if each node has its own."""

    def graph(self, file: InputFile) -> Graph:
        import networkx as nx

        lines = [line.strip() for line in file.utf8().decode().split("\n")]
        lines = [line for line in lines if line and not line.startswith("#")]
        if lines[3:4] not in (["-1"], ["-2"]):  # older files do not give a direction
            lines.insert(3, "-2")
        # NetworkX would merge nodes with equal labels and split a label at its spaces, so it
        # gets each label's number.
        labels = []
        for at, line in enumerate(lines):
            if found := re.fullmatch(r"([\d\s]*)\|\{(.*)\}\|", line):
                labels.append(found[2].strip())
                lines[at] = f"{found[1]}|{{{len(labels)}}}|"
        with parsing(file, "LEDA"):
            network = nx.parse_leda(lines)
            for node, data in network.nodes(data=True):
                data["label"] = labels[int(node) - 1] or None
            edges = [data for *_, data in network.edges(data=True)]
            values = [labels[int(data.pop("label")) - 1] for data in edges]
        if len(set(values)) > 1:  # one value for all, often 0, only fills the place
            key = "weight" if all(re.match(NUMBER, value) for value in values) else "relation"
            for data, value in zip(edges, values, strict=True):
                data[key] = value
        return graph_of_networkx(file, network, named_by="label")


class EdgeListReader(Reader):
    """What `networkx.write_edgelist` writes by default: two nodes and a dictionary on each line."""

    def graph(self, file: InputFile) -> Graph:
        import networkx as nx

        # NumPy 2 spells its numbers as calls.
        text = re.sub(r"\bnp\.\w+\(([^()]*)\)", r"\1", file.utf8().decode())
        file.facts["format"], line = "NetworkX edge list", 0

        def rows() -> Iterator[str]:
            nonlocal line
            for row in map(str.strip, text.split("\n")):
                line += 1
                if found := re.fullmatch(r"([^\s,]+)([ \t,])([^\s,]+)\2(\{.*\})", row):
                    yield "\t".join(found.group(1, 3, 4))
                elif row and not row.startswith("#"):
                    raise TypeError

        try:
            network = nx.parse_edgelist(rows(), None, "\t", create_using=nx.MultiDiGraph)
        except (TypeError, ValueError):
            raise file.error(
                "this is not two nodes and a dictionary, as in a b {'weight': 2}. Mend it, or "
                "write the graph as GraphML.",
                line,
            ) from None
        # The file does not say whether edges have a direction, so it is read as a table would be.
        graph = graph_of_networkx(file, network)
        return replace(graph, directed=bool(graph.relations))


class SIFReader(Reader):
    """Cytoscape's SIF: a node, an interaction type and any number of targets on each line."""

    def graph(self, file: InputFile) -> Graph:
        file.facts["format"] = "SIF"
        nodes, edges = [], []
        for line, (node, *rest) in _sif_rows(file):
            if len(rest) == 1:
                raise file.error(
                    f"the interaction {shown(rest[0])} has no target. If this is an edge list, "
                    f"set {file.key('format')}=csv.",
                    line,
                )
            nodes.append(node)
            edges += [(node, rest[0], target) for target in rest[1:]]
        table = pl.DataFrame(
            edges, dict.fromkeys(("head", "type", "tail"), pl.String), orient="row"
        )
        ids, codes = number(
            pl.concat([table["head"], table["tail"], pl.Series("", nodes, pl.String)])
        )
        heads, tails = codes[: 2 * len(edges)].reshape(2, len(edges))
        relations, kinds = number(table["type"])
        one_way = (table["type"] != "pp").to_numpy()  # two proteins bind each other
        names = relations.to_list() if one_way.any() else []
        return with_directions(Graph(ids.to_list(), heads, tails, kinds, names), one_way)


def _sif_rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Spaces separate the fields only in a file that has no tab."""
    text = file.utf8().decode()
    separator = "\t" if "\t" in text else None
    for line, row in enumerate(text.split("\n"), 1):
        fields = [field.strip() for field in row.split(separator) if field.strip()]
        is_header = line == 1 and len(fields) == len(recognised(fields, EDGES)) == 3
        if fields and not is_header and not re.match(COMMENT, row):
            yield line, fields
