"""Fingerprints of code and prose that are invariant to renaming, comments and formatting.

A fingerprint is the set of hashes of all token n-grams. Within an n-gram, a variable is encoded
as the distance to its previous use. So ``a = a + b`` equals ``x = x + y``, and differs from
``x = y + z``. Two texts are similar when they share most of their n-grams.
"""

import builtins
import re
import zlib
from dataclasses import dataclass

import numpy as np

from coursekit.grading.plagiarism.tokenizer import tokenize_python

CODE_NGRAM_LENGTH = 10
PROSE_NGRAM_LENGTH = 5
PROSE_WEIGHT = 3  # an n-gram of words counts as this many n-grams of code
_BUILTINS = frozenset(dir(builtins))
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# A symbol's hash, a variable's distance to its previous use, and the start and end offsets.
_EncodedToken = tuple[int, int, int, int]


@dataclass(frozen=True)
class Ngrams:
    """The hash of each n-gram of a text, and its start and end offsets."""

    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


@dataclass(frozen=True)
class Answer:
    """A text, and the sorted hashes of those of its n-grams that were not handed out."""

    text: str
    is_code: bool
    fingerprint: np.ndarray

    @property
    def weight(self) -> int:
        return 1 if self.is_code else PROSE_WEIGHT


def compute_ngram_hashes(text: str, is_code: bool) -> Ngrams:
    """The n-grams of Python code, or of a written answer.

    >>> first = compute_ngram_hashes("def f(a, b):\\n    return a + b * a  # sum", True).hashes
    >>> second = compute_ngram_hashes("def g(x, y): return x+y*x", True).hashes
    >>> first.tolist() == second.tolist()
    True
    """
    tokens = _encode_code(text) if is_code else _encode_prose(text)
    symbols, distances, starts, ends = np.array(tokens, dtype=np.int64).reshape(-1, 4).T
    length = CODE_NGRAM_LENGTH if is_code else PROSE_NGRAM_LENGTH
    ngram_count = max(len(tokens) - length + 1, 0)
    hashes = np.zeros(ngram_count, dtype=np.uint64)
    for offset in range(length):
        window = slice(offset, offset + ngram_count)
        local_distances = distances[window] * (distances[window] <= offset)
        hashes = hashes * _HASH_MULTIPLIER + (symbols[window] + local_distances).astype(np.uint64)
    return Ngrams(hashes, starts[:ngram_count], ends[length - 1 :])


def create_answer(text: str, is_code: bool, given_hashes: np.ndarray) -> Answer:
    """Fingerprint `text`. `given_hashes` holds the n-grams that were handed out, sorted."""
    hashes = np.unique(compute_ngram_hashes(text, is_code).hashes)
    if len(given_hashes):
        indices = np.searchsorted(given_hashes, hashes).clip(max=len(given_hashes) - 1)
        hashes = hashes[given_hashes[indices] != hashes]
    return Answer(text, is_code, hashes)


def intersect_fingerprints(first: Answer, second: Answer) -> np.ndarray:
    return np.intersect1d(first.fingerprint, second.fingerprint, assume_unique=True)


def find_shared_spans(answer: Answer, other: Answer) -> list[tuple[int, int]]:
    """The disjoint (start, end) offsets in `answer` of the n-grams that `other` has too."""
    ngrams = compute_ngram_hashes(answer.text, answer.is_code)
    mask = np.isin(ngrams.hashes, intersect_fingerprints(answer, other))
    spans: list[tuple[int, int]] = []
    for start, end in zip(ngrams.starts[mask].tolist(), ngrams.ends[mask].tolist(), strict=True):
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _encode_prose(text: str) -> list[_EncodedToken]:
    words = re.finditer(r"\w+", text)
    return [(_hash_symbol(word[0].casefold()), 0, *word.span()) for word in words]


def _encode_code(source: str) -> list[_EncodedToken]:
    tokens: list[_EncodedToken] = []
    last_use_index: dict[str, int] = {}
    previous_text, previous_end, bracket_depth = "", 0, 0
    for kind, match in tokenize_python(source):
        text, distance = match[0], 0
        starts_line = not previous_text or "\n" in source[previous_end : match.start()]
        if kind == "comment" or (kind == "string" and starts_line and bracket_depth <= 0):
            continue
        if text in ")]}" and previous_text == ",":  # formatters add and remove trailing commas
            tokens.pop()
        bracket_depth += (text in "([{") - (text in ")]}")
        symbol = "string" if kind == "string" else text
        if kind == "name" and previous_text != "." and text not in _BUILTINS:
            symbol, distance = "variable", len(tokens) - last_use_index.get(text, len(tokens))
            last_use_index[text] = len(tokens)
        tokens.append((_hash_symbol(symbol), distance, *match.span()))
        previous_text, previous_end = text, match.end()
    return tokens


def _hash_symbol(symbol: str) -> int:
    return zlib.crc32(symbol.encode(errors="replace"))
