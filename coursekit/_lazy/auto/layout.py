"""The arrays that the compiled kernels of the `auto` rule read."""

from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    """What the kernel reads. A row's *slot* is 64 times its word plus its bit."""

    words: np.ndarray  # the words in use, class after class
    word_labels: np.ndarray  # per word: its class
    filled: np.ndarray  # per word: the bits in use
    numbers: np.ndarray  # interval columns by slots
    bitsets: np.ndarray  # bitsets by words: the rows that have an attribute
    bitset_indices: np.ndarray  # per attribute: its bitset, or -1 if it is too rare
    spans: np.ndarray  # per slot: where its attributes start and end in `ids`
    ids: np.ndarray
    n_log_n: np.ndarray  # a table for entropies, by n
    meets: np.ndarray  # meets by words: the rows that one query's meets in custom columns cover


class Queries(NamedTuple):
    """Rows to classify, as in `Rows`."""

    numbers: np.ndarray
    starts: np.ndarray
    ids: np.ndarray
