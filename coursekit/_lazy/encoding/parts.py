"""The parts that texts and graphs are compared by: word sequences and small subgraphs."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import permutations
from typing import Any, NamedTuple

from coursekit.errors import InputError

MAX_NODES = 6
MAX_SUBGRAPHS = 200_000  # in one graph; a drug-sized molecule has a few hundred

# Python's \w excludes the marks that Hebrew, Arabic and Indian scripts write vowels with.
_COMBINING_MARKS = "".join(
    c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M"
)
# Thai, Lao, Burmese, Khmer, kana and Han write no spaces, so each character counts as a word.
UNSPACED_CHARACTER = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
_WORD_PATTERN = re.compile(rf"[\w{_COMBINING_MARKS}]+")


def extract_word_sequences(text: str, max_words: int) -> frozenset[str]:
    """All sequences of up to `max_words` words, in lower case.

    >>> sorted(extract_word_sequences("Not good!", 2))
    ['good', 'not', 'not good']
    """
    text = unicodedata.normalize("NFC", text).lower()
    words = _WORD_PATTERN.findall(UNSPACED_CHARACTER.sub(r" \g<0> ", text))
    sequences = list(words)
    for length in range(2, min(max_words, len(words)) + 1):
        sequences += map(" ".join, zip(*(words[offset:] for offset in range(length)), strict=False))
    return frozenset(sequences)


def find_maximal_sequences(sequences: Collection[str]) -> list[str]:
    """The word sequences that are not part of another."""
    suffixes = {sequence.partition(" ")[2] for sequence in sequences}
    prefixes = {sequence.rpartition(" ")[0] for sequence in sequences}
    return sorted(set(sequences) - suffixes - prefixes)


class Subgraph(NamedTuple):
    """A small labelled graph, numbered so that isomorphic graphs are equal."""

    nodes: tuple[str, ...]
    edges: tuple[tuple[int, int, str], ...]

    def __str__(self) -> str:
        """A path reads ``C-C-O``. Any other graph lists its edges, with numbered nodes."""
        names = [label or "*" for label in self.nodes]
        adjacency: list[dict[int, str]] = [{} for _ in names]
        for a, b, label in self.edges:
            adjacency[a][b] = adjacency[b][a] = f"-[{label}]-" if label else "-"
        degrees = [len(neighbours) for neighbours in adjacency]
        if len(self.edges) >= len(names) or max(degrees) > 2:
            edges = (f"{names[a]}#{a}{adjacency[a][b]}{names[b]}#{b}" for a, b, _ in self.edges)
            return f"({', '.join(edges)})"
        previous, node = -1, degrees.index(min(degrees))
        text = names[node]
        for _ in self.edges:
            previous, node = node, next(other for other in adjacency[node] if other != previous)
            text += adjacency[previous][node] + names[node]
        return text


def extract_subgraphs(graph: Any, max_nodes: int) -> frozenset[Subgraph]:
    """The connected subgraphs, induced or not, of a NetworkX graph with up to `max_nodes` nodes.

    The labels are the attribute ``label`` of nodes and edges.
    """
    if graph.is_directed() or graph.is_multigraph():
        raise InputError("Graphs must be simple and undirected: convert with networkx.Graph(g).")
    node_indices = {node: i for i, node in enumerate(graph)}
    labels = tuple(str(label) for _, label in graph.nodes(data="label", default=""))
    edges = graph.edges(data="label", default="")
    numbered = tuple((node_indices[a], node_indices[b], str(label)) for a, b, label in edges)
    return frozenset(_enumerate_subgraphs(Subgraph(labels, numbered), max_nodes))


def find_maximal_subgraphs(graphs: Collection[Subgraph]) -> list[Subgraph]:
    """The subgraphs that are not part of another."""
    proper_parts = (
        set(_enumerate_subgraphs(graph, len(graph.nodes))) - {graph} for graph in graphs
    )
    return sorted(set(graphs).difference(*proper_parts))


def _enumerate_subgraphs(graph: Subgraph, max_nodes: int) -> Iterator[Subgraph]:
    """Grow each subgraph from a node, one adjacent edge at a time."""
    incident_edges: list[list[tuple[int, int, str]]] = [[] for _ in graph.nodes]
    for edge in graph.edges:
        incident_edges[edge[0]].append(edge)
        incident_edges[edge[1]].append(edge)
    yield from (Subgraph((label,), ()) for label in graph.nodes)
    level = {frozenset([edge]): frozenset(edge[:2]) for edge in graph.edges}
    subgraph_count = 0
    while level:
        next_level: dict[frozenset, frozenset] = {}
        for edges, nodes in level.items():
            if len(nodes) > max_nodes:
                continue
            local_indices = {node: i for i, node in enumerate(nodes)}
            yield _canonicalize_subgraph(
                tuple(graph.nodes[node] for node in nodes),
                frozenset((local_indices[a], local_indices[b], label) for a, b, label in edges),
            )
            can_add_node = len(nodes) < max_nodes
            for node in nodes:
                for edge in incident_edges[node]:
                    is_within_limit = can_add_node or (edge[0] in nodes and edge[1] in nodes)
                    if is_within_limit and edge not in edges:
                        next_level[edges | {edge}] = nodes.union(edge[:2])
            if subgraph_count + len(next_level) > MAX_SUBGRAPHS:
                raise InputError(
                    f"A graph has over {MAX_SUBGRAPHS:,} subgraphs of up to {max_nodes} nodes: "
                    "lower max_nodes."
                )
        subgraph_count += len(next_level)
        level = next_level


@lru_cache(maxsize=1 << 16)
def _canonicalize_subgraph(
    labels: tuple[str, ...], edges: frozenset[tuple[int, int, str]]
) -> Subgraph:
    """Of the numberings that sort the node labels, take the one with the smallest edge list."""
    nodes = tuple(sorted(labels))
    renumbered = (
        sorted((min(order[a], order[b]), max(order[a], order[b]), label) for a, b, label in edges)
        for order in permutations(range(len(nodes)))
        if all(nodes[index] == label for index, label in zip(order, labels, strict=True))
    )
    return Subgraph(nodes, tuple(min(renumbered)))
