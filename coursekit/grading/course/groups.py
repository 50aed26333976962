"""The groups of one assignment. A group's work is one submission."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from coursekit.grading.course.names import fold_text, strip_punctuation

GROUP_WORD = "(?:team|group|gruppe|groupe|groep|grupo|gruppo|equipo|équipe|equipe|pair)"


class Group(msgspec.Struct):
    """The ids are those of records in `Students`.

    Attributes
    ----------
    id : str
        The group's own record, which groups of this name share across assignments.
    owner_id : str
        The record that holds the submission. It is `id`, unless a member's work was graded before
        the group was known: that submission stays in place, with its marks.
    member_ids : list of str
        Empty if the members are unknown.
    """

    id: str
    name: str
    owner_id: str
    member_ids: list[str] = []


def get_group_key(name: str) -> str:
    """``Team 1`` and ``team_1`` have one key. ``Team 1.1`` and ``Team 11`` do not."""
    return re.sub(r"[\s_]", "", fold_text(name)).rstrip(".")


def get_group_slug(name: str) -> str:
    """`name` without punctuation and accents, which an LMS may drop from a file name."""
    return strip_punctuation(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)))


def _list_name_keys(name: str) -> list[tuple[int, str]]:
    """The keys of `name`, from the strictest."""
    letters = get_group_slug(name)
    keys = get_group_key(name), letters, re.sub(f"^{GROUP_WORD}?0*", "", letters)
    return [(level, key) for level, key in enumerate(keys) if key]


class Groups:
    """The groups of one assignment, indexed by name and by record id."""

    def __init__(self, groups: Iterable[Group] = ()) -> None:
        self._groups: list[Group] = []
        self._by_record: dict[str, Group] = {}
        self._by_name: dict[tuple[int, str], list[Group]] = defaultdict(list)
        for group in groups:
            self.add_group(group)

    def __iter__(self) -> Iterator[Group]:
        return iter(self._groups)

    def add_group(self, group: Group) -> None:
        self._groups.append(group)
        self._by_record |= dict.fromkeys([group.id, *group.member_ids], group)
        for key in _list_name_keys(group.name):
            self._by_name[key].append(group)

    def rename_group(self, group: Group, name: str) -> None:
        for key in _list_name_keys(group.name):
            self._by_name[key].remove(group)
        group.name = name
        for key in _list_name_keys(name):
            self._by_name[key].append(group)

    def get_group(self, record_id: str) -> Group | None:
        """The group of a member, or of the group's own record."""
        return self._by_record.get(record_id)

    def get_owner_id(self, record_id: str) -> str:
        """The record that holds the submission of `record_id`."""
        group = self.get_group(record_id)
        return group.owner_id if group else record_id

    def list_member_ids(self, record_id: str) -> list[str]:
        """The students who get the mark of a submission."""
        group = self.get_group(record_id)
        return group.member_ids if group else [record_id]

    def find_by_name(self, name: str, *, exact: bool = False) -> Group | None:
        """The one group that `name` spells. Unless `exact`, ``team02`` finds ``Group 2``."""
        for key in _list_name_keys(name)[: 1 if exact else None]:
            if matches := self._by_name.get(key):
                return matches[0] if len(matches) == 1 else None
        return None

    def move_student(self, student_id: str, group: Group | None) -> None:
        """Make the student a member of `group` alone, or of no group."""
        if (previous := self.get_group(student_id)) is group:
            return
        if previous:
            del self._by_record[student_id]
            previous.member_ids.remove(student_id)
            if previous.owner_id == student_id:
                previous.owner_id = previous.id
        if group:
            self._by_record[student_id] = group
            group.member_ids.append(student_id)
