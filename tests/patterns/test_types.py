import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.errors import InputError
from coursekit.patterns import ANYTHING, Category, Graph, Interval, ItemSet, Text


@st.composite
def generate_graphs(draw):
    graph = nx.Graph()
    for node, label in enumerate(draw(st.text("CO", max_size=5))):
        graph.add_node(node, label=label)
    for a, b in combinations(graph, 2):
        if label := draw(st.sampled_from([0, 0, 1, 2])):
            graph.add_edge(a, b, label=label)
    return graph


VALUES = {
    Interval: st.integers(0, 5),
    Category: st.sampled_from("ab"),
    ItemSet: st.sets(st.integers(0, 3)),
    Text: st.lists(st.sampled_from("abc"), max_size=5).map(" ".join),
    Graph: generate_graphs(),
}


@pytest.mark.parametrize("pattern_type", VALUES)
@given(data=st.data())
def test_laws_of_the_meet(pattern_type, data):
    values = [data.draw(st.none() | VALUES[pattern_type] | VALUES[pattern_type]) for _ in range(4)]
    a, b, c, d = map(pattern_type, values)
    c &= d  # not only single values
    assert c & c == c
    assert a & c == c & a
    assert hash(a & c) == hash(c & a)
    assert (a & b) & c == a & (b & c)
    assert c & ANYTHING == ANYTHING & c == ANYTHING
    assert ANYTHING <= a & c <= c
    assert (c <= a) == (c & a == c) == c.covers(values[0])
    assert (c <= a and c <= b) == (c <= a & b)
    assert (c < a) == (c <= a and c != a)
    assert pickle.loads(pickle.dumps(c)) == c


def test_only_anything_covers_a_missing_value():
    assert Interval(1) & Interval(np.nan) is ANYTHING
    assert ANYTHING.covers(None)
    assert not Interval(-np.inf, np.inf).covers(np.nan)
    assert not Category("a").covers(None)


def test_intervals_include_their_ends():
    assert [Interval(1, 3).covers(v) for v in (0.9, 1, 3, 3.1)] == [False, True, True, False]


def test_texts_share_sequences_of_whole_words():
    shared = Text("Not very good, I say", max_words=3) & Text("it is NOT very good", max_words=3)
    assert shared.items == {"not", "very", "good", "not very", "very good", "not very good"}
    assert shared.covers("so: not very good")
    assert not shared.covers("not very bad, very good")
    assert Text("Ёлка नमस्ते cafe\u0301", max_words=1).items == {"ёлка", "नमस्ते", "caf\u00e9"}


def have_same_label(a, b):
    return a["label"] == b["label"]


@given(generate_graphs(), st.integers(1, 4))
def test_subgraphs_agree_with_networkx(graph, max_nodes):
    distinct = []
    for nodes in (n for size in range(1, max_nodes + 1) for n in combinations(graph, size)):
        induced = graph.subgraph(nodes)
        for count in range(induced.number_of_edges() + 1):
            for dropped in combinations(induced.edges, count):
                part = nx.Graph(induced)
                part.remove_edges_from(dropped)
                if nx.is_connected(part) and not any(
                    nx.is_isomorphic(part, other, have_same_label, have_same_label)
                    for other in distinct
                ):
                    distinct.append(part)
    pattern = Graph(graph, max_nodes=max_nodes)
    assert len(pattern.items) == len(distinct)
    assert all(Graph(part, max_nodes=max_nodes) <= pattern for part in distinct)
    renumbered = nx.Graph()
    renumbered.add_nodes_from(reversed(list(graph.nodes(data=True))))
    renumbered.add_edges_from(graph.edges(data=True))
    assert Graph(renumbered, max_nodes=max_nodes) == pattern


def test_a_triangle_holds_a_path_but_not_the_reverse():
    assert Graph(nx.path_graph(3)) < Graph(nx.cycle_graph(3))
    assert str(Graph(nx.cycle_graph(3))) == "{'(*#0-*#1, *#0-*#2, *#1-*#2)'}"


@pytest.mark.parametrize(
    ("build_pattern", "fragment"),
    [
        (lambda: Interval(3, 1), "3.*1"),
        (lambda: Interval(3) & Category(3), "Interval.*Category"),
        (lambda: ItemSet("abc"), "'abc'"),
        (lambda: Text(3), "Text.*3"),
        (lambda: Graph(nx.DiGraph([(0, 1)])), "undirected"),
        (lambda: Graph(nx.complete_graph(40), max_nodes=5), "max_nodes"),
    ],
)
def test_invalid_pattern_is_rejected(build_pattern, fragment):
    with pytest.raises(InputError, match=fragment):
        build_pattern()
