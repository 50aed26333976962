"""Mask a student's name and id where the student's own work contains them."""

import re

from markupsafe import Markup

MASK = "[student]"
_SEPARATOR = r"[\W_]{0,3}"
_TAG_OR_TEXT = re.compile(r"(<[^<>]*>|&#?\w+;)")
_DESCRIPTIVE_ATTRIBUTE = re.compile(r'(?<= href=")[^"]*|(?<= alt=")[^"]*')


class NameMask:
    """`identifiers` are the full name and the ids.

    One that occurs in `released_text`, or is short enough to be an ordinary number or symbol,
    stays: masking it would alter the answer.
    """

    def __init__(self, identifiers: list[str], released_text: str) -> None:
        alternatives = set()
        for identifier in identifiers:
            words = list(map(re.escape, re.findall(r"[^\W_]+", identifier)))
            min_length = 5 if identifier.isdigit() else 3 if identifier.isascii() else 2
            if words and len(identifier) >= min_length:  # each rotation, as in "Last, First"
                rotations = (words[index:] + words[:index] for index in range(len(words)))
                alternatives |= {_SEPARATOR.join(rotation) for rotation in rotations}
        patterns = [f"(?<![a-z0-9]){alternative}(?![a-z0-9])" for alternative in alternatives]
        patterns = [p for p in patterns if not re.search(p, released_text, re.IGNORECASE)]
        patterns.sort(key=len, reverse=True)
        self._pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    def mask_html(self, safe_html: str) -> Markup:
        """Element names, entities and image data stay as they are."""

        def mask_attribute(match: re.Match[str]) -> str:
            return self._pattern.sub(MASK, match[0])

        parts = _TAG_OR_TEXT.split(safe_html.replace("&#39;", "'"))
        parts[::2] = (self._pattern.sub(MASK, text) for text in parts[::2])
        parts[1::2] = (_DESCRIPTIVE_ATTRIBUTE.sub(mask_attribute, tag) for tag in parts[1::2])
        return Markup("".join(parts))
