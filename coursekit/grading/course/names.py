"""Compare names of people, files and columns across spellings."""

import re
import unicodedata


def fold_text(text: str) -> str:
    """`text` with case and Unicode form normalized."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def strip_punctuation(text: str) -> str:
    """The letters and digits of the folded `text`."""
    return re.sub(r"[\W_]+", "", fold_text(text))


def get_name_key(name: str) -> str:
    """``O'Brien, Zoë`` and ``Zoë OBrien`` have one key: an LMS drops quotes from file names."""
    return " ".join(sorted(re.sub(r"[,_]", " ", re.sub("['’`\"]", "", fold_text(name))).split()))


def are_names_compatible(first: str, second: str) -> bool:
    """Whether two names can be one person's: equal letters or two shared words, or one is empty.

    This only confirms a match by identifier. It ignores accents, word order and spaces.
    """
    first_words, second_words = _split_name(first), _split_name(second)
    first_letters, second_letters = "".join(first_words), "".join(second_words)
    return (
        not (first_words and second_words)
        or sorted(first_letters) == sorted(second_letters)
        or sum(len(word) > 1 and word in second_letters for word in first_words) > 1
        or sum(len(word) > 1 and word in first_letters for word in second_words) > 1
    )


def _split_name(name: str) -> list[str]:
    return re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", get_name_key(name))).split()


def is_title_of(title: str, assignment: str) -> bool:
    """Whether `title` spells `assignment`, as ``Homework 01: Typology`` spells ``hw1_typology``."""
    return _normalize_title(title) == _normalize_title(assignment)


def _normalize_title(title: str) -> str:
    # Each number is a token, so that "PS 1.0" differs from "PS 10".
    tokens = re.findall(r"\d+|[^\W\d_]+", re.sub("^homework", "hw", fold_text(title)))
    return "".join(f" {token.lstrip('0')} " if token.isdecimal() else token for token in tokens)


def get_short_name(assignment: str, assignments: list[str]) -> str:
    """``hw1`` for ``hw1_typology`` if none of the other `assignments` starts so, else the name."""
    short_names = {name: re.sub(r"^(\D+\d+)_\D.*", r"\1", name) for name in assignments}
    short_name = short_names.pop(assignment, assignment)
    is_shared = any(is_title_of(short_name, other) for other in short_names.values())
    return assignment if is_shared else short_name


def is_device_name(name: str) -> bool:
    """Whether Windows reserves this file name."""
    return bool(re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", fold_text(name.partition(".")[0])))
