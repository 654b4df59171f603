"""Pajek's networks.

`networkx.parse_pajek` misreads lists of neighbours, *Edges after *Arcs and equal labels. So the
file is cut into its sections here, and each goes to the parser of its own kind.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.formats.delimited import DelimitedReader
from alignkit.io.readers.formats.parsing import parsing
from alignkit.io.readers.networks import graph_of_networkx
from alignkit.io.readers.reader import InputFile, Reader

_VERTEX = r'(\d+)(?:\s+(?:"([^"]*)"|(\S+)))?'
_LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


class PajekReader(Reader):
    """A Pajek network. Its labels are the ids if each node has its own."""

    def graph(self, file: InputFile) -> Graph:
        import networkx as nx

        text = file.utf8().decode()
        if not re.search(r"(?im)^[ \t]*\*vertices\b", text):  # edge lists are called .net too
            return DelimitedReader().graph(file)
        network, both_ways = nx.MultiDiGraph(), []
        with parsing(file, "Pajek"):
            for kind, heading, lines in _sections(file, text):
                if kind == "vertices":
                    _add_vertices(file, network, int(heading.split()[0]), lines)
                    continue
                # A network of several relations heads each one like this: *Arcs :2 "likes"
                named = re.match(r':\s*(\d+)(?:\s+"?([^"]*))?', heading)
                relation = {"relation": named[2] or named[1]} if named else {}
                links = [(u, v, data | relation) for u, v, data in _links(kind, lines)]
                if stray := [end for link in links for end in link[:2] if end not in network]:
                    raise ValueError(f"an edge names the vertex {stray[0]}, which is not declared")
                if kind.startswith("edges"):
                    both_ways += links
                else:
                    network.add_edges_from(links)
        if network.number_of_edges():
            network.add_edges_from((v, u, data) for u, v, data in both_ways)
        else:
            network = nx.MultiGraph(network)
        network.add_edges_from(both_ways)
        return graph_of_networkx(file, network, named_by="label")


def _sections(file: InputFile, text: str) -> Iterator[tuple[str, str, list[str]]]:
    """The keyword, the rest of the heading and the lines of each section of the one network."""
    parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", text)[1:]
    kinds = [kind.lower() for kind in parts[::3]]
    if kinds.count("network") > 1:
        raise file.error("it holds several Pajek networks. Save one in each file.")
    for kind, heading, body in zip(kinds, parts[1::3], parts[2::3], strict=True):
        if kind in ("partition", "vector", "permutation", "cluster", "hierarchy"):
            return  # what follows in a project file has *Vertices of its own
        if kind in ("vertices", *_LINKS):
            lines = (line.strip() for line in body.split("\n"))
            yield kind, heading.strip(), [line for line in lines if line and line[0] != "%"]
        elif kind != "network":
            file.warn(f"its section *{kind} is not read.")


def _add_vertices(file: InputFile, network: Any, count: int, lines: list[str]) -> None:
    if count > min(limits.MAX_NODES, limits.FREE_NODES + len(file.content)):
        raise file.error(f"it declares {count:,} vertices, past the limit for a file of its size.")
    network.add_nodes_from(range(1, count + 1))
    for line in lines:
        vertex = re.match(_VERTEX, line)
        if not vertex or int(vertex[1]) not in network:
            raise ValueError(f"{line[:60]!r} is not one of its {count:,} vertices")
        network.nodes[int(vertex[1])]["label"] = vertex[2] or vertex[3]


def _links(kind: str, lines: list[str]) -> list[tuple[int, int, dict[str, Any]]]:
    import networkx as nx

    if not lines:
        return []
    if kind == "matrix":
        matrix = np.loadtxt(lines, ndmin=2)
        part = nx.from_numpy_array(matrix, create_using=nx.DiGraph)
        return [(u + 1, v + 1, data) for u, v, data in part.edges(data=True)]
    if kind.endswith("list"):
        return list(nx.parse_adjlist(lines, create_using=nx.DiGraph, nodetype=int).edges(data=True))
    links = []
    for line in lines:
        # A weight is optional, and so are the options for drawing that follow it.
        found = re.match(r"(\d+)\s+(\d+)(?:\s+([-+.\d]\S*))?", line)
        if not found:
            raise ValueError(f"{line[:60]!r} is not an edge")
        links.append(
            (int(found[1]), int(found[2]), {"weight": float(found[3])} if found[3] else {})
        )
    return links
