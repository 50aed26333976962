"""Pattern types: each defines the meet of two descriptions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

import pandas as pd

from coursekit._lazy.encoding.coders import sort_values
from coursekit._lazy.encoding.parts import (
    MAX_NODES,
    extract_subgraphs,
    extract_word_sequences,
    find_maximal_sequences,
    find_maximal_subgraphs,
)
from coursekit._lazy.encoding.table import get_value_type
from coursekit._utils.options import validate_integer
from coursekit.errors import InputError


class Pattern:
    """A description of one column's value.

    ``p & q`` is the *meet*: the most specific pattern that covers all that `p` and `q` cover.
    ``p <= q`` says that `p` is at least as general as `q`, that is ``p & q == p``.

    To add a type, write a frozen dataclass whose constructor takes a raw value, and give it `meet`.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Prefix(Pattern):
    ...     start: str
    ...
    ...     def meet(self, other):
    ...         shared = self.start
    ...         while not other.start.startswith(shared):
    ...             shared = shared[:-1]
    ...         return Prefix(shared) if shared else ANYTHING
    >>> Prefix("SW1A") & Prefix("SW9")
    Prefix(start='SW')
    >>> Prefix("SW").covers("SW3")
    True
    """

    def meet(self, other: Any) -> Pattern:
        """The meet with a pattern of the same type. `ANYTHING` if they share nothing."""
        raise NotImplementedError(f"{type(self).__name__} must define meet(self, other).")

    def describe(self, value: Any) -> Pattern:
        """The most specific pattern of this type that covers a raw value."""
        return type(self)(value)  # type: ignore[call-arg]

    @property
    def is_anything(self) -> bool:
        """Whether it covers every value, even a missing one."""
        return False

    def covers(self, value: Any) -> bool:
        """Whether a raw value fits this pattern. Only "anything" covers a missing value."""
        if self.is_anything or pd.isna(value) is True:
            return self.is_anything
        return self <= (value if isinstance(value, Pattern) else self.describe(value))

    def __and__(self, other: Pattern) -> Pattern:
        if not isinstance(other, Pattern):
            return NotImplemented
        if self.is_anything or other.is_anything:
            return ANYTHING
        if type(self) is not type(other):
            raise InputError(
                f"The meet needs patterns of one type, but got {self!r:.60} and {other!r:.60}."
            )
        return self.meet(other)

    def __le__(self, other: Pattern) -> bool:
        return self.is_anything or self & other == self

    def __lt__(self, other: Pattern) -> bool:
        return self <= other and not other <= self


class _Anything(Pattern):
    @property
    def is_anything(self) -> bool:
        return True

    def __repr__(self) -> str:
        return "ANYTHING"

    def __reduce__(self) -> str:
        return "ANYTHING"  # a copy is the same object


ANYTHING: Pattern = _Anything()


class _BuiltInPattern(Pattern):
    """The built-in types describe a missing value as `ANYTHING`."""

    def __new__(cls, *values: Any, **options: Any) -> Any:
        is_missing = any(pd.isna(value) is True for value in values[:1])
        return ANYTHING if is_missing else super().__new__(cls)


@dataclass(frozen=True)
class Interval(_BuiltInPattern):
    """The values from `low` to `high`, ends included. One argument gives a single value.

    >>> Interval(3) & Interval(7)
    Interval(low=3, high=7)
    >>> Interval(3, 7) <= Interval(4, 5), Interval(3, 7).covers(7)
    (True, True)
    """

    low: Any
    high: Any = None

    def __post_init__(self) -> None:
        if self.high is None:
            object.__setattr__(self, "high", self.low)
        if not self.low <= self.high:
            raise InputError(
                f"Interval needs low <= high, but got low={self.low}, high={self.high}."
            )

    def meet(self, other: Interval) -> Pattern:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __str__(self) -> str:
        return f"[{self.low}, {self.high}]"


@dataclass(frozen=True)
class Category(_BuiltInPattern):
    """One value.

    >>> Category("red") & Category("red"), Category("red") & Category("blue")
    (Category(value='red'), ANYTHING)
    """

    value: Hashable

    def meet(self, other: Category) -> Pattern:
        return self if self == other else ANYTHING

    def __str__(self) -> str:
        return str(self.value)


class ItemSet(_BuiltInPattern):
    """The sets that hold all these `items`.

    >>> ItemSet({"milk", "tea"}) & ItemSet({"tea", "jam"})
    ItemSet({'tea'})
    """

    def __init__(self, items: Iterable[Hashable]) -> None:
        if isinstance(items, str):
            raise InputError(
                f"ItemSet needs a set or list, such as {{{items!r:.40}}}, not a string."
            )
        self.items: frozenset[Any] = frozenset(items)

    def meet(self, other: ItemSet) -> Pattern:
        shared = copy(self)
        shared.items = self.items & other.items
        return shared if shared.items else ANYTHING

    @property
    def is_anything(self) -> bool:
        return not self.items

    def __eq__(self, other: Any) -> bool:
        if self.is_anything:
            return isinstance(other, Pattern) and other.is_anything
        return type(self) is type(other) and self.items == other.items

    def __hash__(self) -> int:
        return hash(self.items or ANYTHING)

    def _list_displayed_items(self) -> list[Any]:
        return sort_values(self.items)

    def __str__(self) -> str:
        return "{" + ", ".join(map(repr, self._list_displayed_items())) + "}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


class Text(ItemSet):
    """The texts that hold all these word sequences, of up to `max_words` words each.

    >>> Text("The food was not good.") & Text("Not good food")
    Text({'food', 'not good'})
    """

    def __init__(self, text: str, *, max_words: int = 2) -> None:
        validate_integer(max_words, "max_words", 1)
        if not isinstance(text, str):
            raise InputError(f"Text needs a string, not {text!r:.60}.")
        self.items = extract_word_sequences(text, max_words)

    def describe(self, value: str) -> Pattern:
        return Text(value, max_words=max(map(len, map(str.split, self.items)), default=1))

    def _list_displayed_items(self) -> list[Any]:
        return find_maximal_sequences(self.items)


class Graph(ItemSet):
    """The graphs that hold all these connected subgraphs, of up to `max_nodes` nodes each.

    The labels are the attribute ``label`` of a NetworkX graph's nodes and edges.

    >>> import networkx as nx
    >>> def build_chain(atoms):
    ...     graph = nx.path_graph(len(atoms))
    ...     nx.set_node_attributes(graph, dict(enumerate(atoms)), "label")
    ...     return graph
    >>> Graph(build_chain("CCOC")) & Graph(build_chain("NCCO"))
    Graph({'C-C-O'})
    """

    def __init__(self, graph: Any, *, max_nodes: int = 3) -> None:
        validate_integer(max_nodes, "max_nodes", 1, MAX_NODES)
        if get_value_type(graph) != "graph":
            raise InputError(f"Graph needs a NetworkX graph, not {graph!r:.60}.")
        self.items = extract_subgraphs(graph, max_nodes)

    def describe(self, value: Any) -> Pattern:
        return Graph(value, max_nodes=max((len(part.nodes) for part in self.items), default=1))

    def _list_displayed_items(self) -> list[Any]:
        return [str(part) for part in find_maximal_subgraphs(self.items)]
