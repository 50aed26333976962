"""Exercises 4 and 5: the parts of a text and of a graph."""

import re
from collections.abc import Callable
from functools import partial
from itertools import permutations

from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw4 import declare_exercise, shuffle_items

# 4. Texts


def generate_text_input(rng: Generator, n: int) -> Inputs:
    vocabulary = ["the", "tea", "was", "not", "good", "very", "hot", "a", "bad", "cup"]
    words = shuffle_items(rng, vocabulary)[:n] + rng.choice(vocabulary, max(0, n - 8)).tolist()
    separators = [", ", *rng.choice([" ", " ", " ", "  ", "-", "; ", ". "], len(words)).tolist()]
    pairs = zip(words[:-1], separators, strict=False)
    text = "".join(word + separator for word, separator in pairs) + words[-1]
    return {"text": text.capitalize() + "!", "max_words": {1: 2, 2: 2, 5: 1}.get(n, 2 + n % 2)}


def extract_text_parts(
    text: str,
    max_words: int,
    *,
    split: Callable[[str], list[str]] = lambda text: re.findall(r"[a-z]+", text.lower()),
    min_words: int = 1,
    end_offset: int = 1,
) -> set[str]:
    words, lengths = split(text), range(min_words, max_words + 1)
    return {" ".join(words[i : i + n]) for n in lengths for i in range(len(words) - n + end_offset)}


TEXT = declare_exercise(
    "hw4.text",
    inputs=generate_text_input,
    reference=extract_text_parts,
    sizes=(1, 2, 3, 4, 5, 7, 10),
    mistakes=[
        Mistake(
            "keeps capitals",
            partial(extract_text_parts, split=partial(re.findall, r"\w+")),
            "A word that starts a sentence is the same word. Put the text in lower case.",
        ),
        Mistake(
            "keeps punctuation",
            partial(extract_text_parts, split=lambda text: text.lower().split()),
            "Punctuation sticks to the words here. A word is a run of letters only.",
        ),
        Mistake(
            "deletes punctuation",
            partial(
                extract_text_parts, split=lambda text: re.sub(r"[^\w\s]", "", text.lower()).split()
            ),
            "Deleting a hyphen joins two words. Punctuation separates words, as a space does.",
        ),
        Mistake(
            "only the longest sequences",
            lambda text, n: extract_text_parts(text, n, min_words=n),
            "These sequences all have `max_words` words. The shorter ones count too.",
        ),
        Mistake(
            "misses the last sequence",
            partial(extract_text_parts, end_offset=0),
            "The sequences that end with the last word are missing. Check where your range stops.",
        ),
    ],
)

# 5. Graphs


def generate_graph_input(rng: Generator, n: int, *, cycles: bool) -> Inputs:
    """A tree, or a ring of 3 (4 at size 4) with branches. From size 6, one node is isolated.

    Without `cycles`, size 7 has no edges.
    """
    labels = shuffle_items(rng, "CNO") + rng.choice(list("CCHNOS"), n - 3).tolist()
    ring = (4 if n == 4 else 3) if cycles else 0
    edges = [(i, (i + 1) % ring) for i in range(ring)]
    edges += [(int(rng.integers(i)), i) for i in range(max(ring, 1), n - (n >= 6))]
    if n >= 6:
        labels[-1] = "F"
    if cycles and n >= 8:
        edges += [edge for edge in [(0, n - 2), (1, n - 2)] if edge not in edges]
    if not cycles and n == 7:
        edges = []
    new_index = rng.permutation(n).tolist()
    renumbered = shuffle_items(rng, ((new_index[a], new_index[b]) for a, b in edges))
    edges = [tuple(shuffle_items(rng, edge)) for edge in renumbered]
    return {"labels": "".join(labels[new_index.index(i)] for i in range(n)), "edges": edges}


def extract_graph_parts(
    labels: str,
    edges: list[tuple[int, int]],
    *,
    is_undirected: bool = True,
    path: Callable[[list[str]], list[str]] = lambda names: min(names, names[::-1]),
    in_triangle: Callable[[str, str], list[str]] = lambda path, ring: [path, ring],
    require_closing_edge: bool = True,
) -> set[str]:
    adjacent = {*edges, *((b, a) for a, b in edges if is_undirected)}
    parts = {*labels, *("-".join(sorted(labels[a] + labels[b])) for a, b in edges)}
    for a, b, c in permutations(range(len(labels)), 3):
        if (a, b) in adjacent and (b, c) in adjacent:
            names = [labels[a], labels[b], labels[c]]
            name, ring = "-".join(path(names)), "ring " + "-".join(sorted(names))
            is_triangle = (c, a) in adjacent or not require_closing_edge
            parts.update(in_triangle(name, ring) if is_triangle else [name])
    return parts


GRAPH = declare_exercise(
    "hw4.graph",
    inputs=partial(generate_graph_input, cycles=False),
    reference=extract_graph_parts,
    sizes=(3, 3, 4, 5, 6, 7, 8, 11),
    mistakes=[
        Mistake(
            "edges have a direction",
            partial(extract_graph_parts, is_undirected=False),
            "Some paths are missing. An edge can be walked either way, however it is listed.",
        ),
        Mistake(
            "sorts all three labels",
            partial(extract_graph_parts, path=sorted),
            "C-O-N and C-N-O are different paths. Sort only the ends, and leave the middle.",
        ),
        Mistake(
            "paths in both directions",
            partial(extract_graph_parts, path=list),
            "Each path is named from both ends here. It has one name, with its ends sorted.",
        ),
        Mistake(
            "nodes only from edges",
            lambda labels, edges: (
                extract_graph_parts(labels, edges)
                - (set(labels) - {labels[node] for edge in edges for node in edge})
            ),
            "A node without an edge is a subgraph too.",
        ),
    ],
)

GRAPH_CYCLES = declare_exercise(
    "hw4.graph_cycles",
    inputs=partial(generate_graph_input, cycles=True),
    reference=extract_graph_parts,
    sizes=(3, 4, 5, 6, 8, 11),
    mistakes=[
        Mistake(
            "no rings",
            partial(extract_graph_parts, in_triangle=lambda path, ring: [path]),
            "Three nodes that are all linked form a triangle, which is a part of its own.",
        ),
        Mistake(
            "a triangle has no paths",
            partial(extract_graph_parts, in_triangle=lambda path, ring: [ring]),
            "A triangle also holds three paths, one with each of its nodes in the middle.",
        ),
        Mistake(
            "rings named like paths",
            partial(extract_graph_parts, in_triangle=lambda path, ring: [path, f"ring {path}"]),
            "One triangle has several names here. It has no middle: sort all three labels.",
        ),
        Mistake(
            "every path is a ring",
            partial(extract_graph_parts, require_closing_edge=False),
            "A path is a triangle only if its two ends are linked as well.",
        ),
    ],
)

EXERCISES = [TEXT, GRAPH, GRAPH_CYCLES]
