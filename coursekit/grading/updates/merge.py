"""Three-way merge of a notebook, cell by cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from uuid import uuid4

from coursekit.grading.assignment.notebooks import CONTINUE_TAG, get_nbgrader_metadata, join_text
from coursekit.grading.assignment.source_text import find_question_heading
from coursekit.grading.updates.origins import CellVersion, align_cells, compute_cell_version

Cell = dict[str, Any]
Action = Literal["added", "updated", "removed", "conflict"]
_GRADING_KEYS = ("nbgrader", "deletable", "editable")
_EDITED_COPY_NOTE = "*Your edited copy of the cell above, from before it was corrected:*\n\n"


@dataclass(frozen=True)
class CellChange:
    """A conflict leaves the local cell as it is. A cell that is absent is None."""

    action: Action
    question: str
    before: Cell | None
    after: Cell | None

    @property
    def label(self) -> str:
        cell = self.after or self.before or {}
        flags = get_nbgrader_metadata(cell)
        kind = "code" if cell.get("cell_type") == "code" else "text"
        if flags.get("solution"):
            kind = "answer"
        elif flags.get("grade") and kind == "code":
            kind = "test"
        name = f" `{flags['grade_id']}`" if flags.get("grade_id") else ""
        return f"{kind} cell{name}" + (f" under {self.question!r}" if self.question else "")


class NotebookMerge:
    """The cells of `local` with the changes from `base` to `new`, in `cells`, and their list.

    Where both sides changed a cell, the local one stays. With `prefers_new_questions`, as in a
    student's notebook, that holds only for answers and unlocked code.
    """

    def __init__(
        self,
        base: Sequence[CellVersion],
        local: list[Cell],
        new: list[Cell],
        *,
        prefers_new_questions: bool,
    ) -> None:
        self.changes: list[CellChange] = []
        self._prefers_new_questions = prefers_new_questions
        local_versions = list(map(compute_cell_version, local))
        new_versions = list(map(compute_cell_version, new))
        base_to_local, new_to_base = (
            align_cells(base, local_versions),
            align_cells(new_versions, base),
        )
        new_to_local = {n: base_to_local[b] for n, b in new_to_base.items() if b in base_to_local}
        for new_index, index in align_cells(new_versions, local_versions).items():
            if index not in new_to_local.values():
                new_to_local.setdefault(new_index, index)

        # The local cells that `new` lacks follow the nearest earlier cell that it has.
        local_to_new = {index: new_index for new_index, index in new_to_local.items()}
        local_to_base = {index: base[b] for b, index in base_to_local.items()}
        followers: dict[int, list[Cell]] = defaultdict(list)
        anchor = -1
        for index, question in enumerate(_list_questions(local)):
            if index in local_to_new:
                anchor = local_to_new[index]
            elif self._keeps_cell(local_to_base.get(index), local[index], question):
                followers[anchor].append(local[index])

        groups = {-1: followers[-1]}
        for index, question in enumerate(_list_questions(new)):
            base_cell = base[new_to_base[index]] if index in new_to_base else None
            local_cell = local[new_to_local[index]] if index in new_to_local else None
            merged = self._merge_cell(base_cell, local_cell, new[index], question)
            groups[index] = merged + followers[index]

        positions = [base_to_local[index] for index in sorted(base_to_local)]
        order = list(groups)
        if positions != sorted(positions) or not base:  # the local order wins
            ranks = {-1: -1}
            for index in range(len(new)):
                ranks[index] = new_to_local.get(index, ranks[index - 1])
            order.sort(key=ranks.__getitem__)
        self.cells = [cell for index in order for cell in groups[index]]

    def _keeps_cell(self, base: CellVersion | None, local: Cell, question: str) -> bool:
        if base is None:
            return True
        is_edited = compute_cell_version(local).content != base.content
        self.changes.append(
            CellChange("conflict" if is_edited else "removed", question, local, None)
        )
        return is_edited

    def _merge_cell(
        self, base: CellVersion | None, local: Cell | None, new: Cell, question: str
    ) -> list[Cell]:
        new_version = compute_cell_version(new)
        changed_parts = [
            part
            for part in ("content", "grading")
            if base is None or getattr(base, part) != getattr(new_version, part)
        ]
        if local is None:
            if not changed_parts:
                return []
            is_added = base is None or self._overrides_edit(new, new)
            self.changes.append(
                CellChange("added" if is_added else "conflict", question, None, new)
            )
            return [new] * is_added

        local = _copy_continue_tag(local, new)
        local_version, merged, copies = compute_cell_version(local), local, []
        has_conflict = False
        for part in changed_parts:
            if (digest := getattr(local_version, part)) == getattr(new_version, part):
                continue
            is_unedited = base is not None and digest == getattr(base, part)
            if part == "grading" and (is_unedited or self._prefers_new_questions):
                merged = _replace_grading(merged, new)
            elif part == "content" and (is_unedited or self._overrides_edit(local, new)):
                merged = _replace_content(merged, new)
                if not is_unedited and local.get("cell_type") == "markdown":
                    copies.append(_create_edited_copy(local))
            else:
                has_conflict = True
        if has_conflict or merged is not local:
            action: Action = "conflict" if has_conflict else "updated"
            self.changes.append(CellChange(action, question, local, new))
        return [merged, *copies]

    def _overrides_edit(self, local: Cell, new: Cell) -> bool:
        flags = get_nbgrader_metadata(new)
        is_answer = flags.get("solution") or get_nbgrader_metadata(local).get("solution")
        is_given = new.get("cell_type") != "code" or flags.get("locked") or flags.get("grade")
        return bool(self._prefers_new_questions and is_given and not is_answer)


def _list_questions(cells: list[Cell]) -> list[str]:
    """The heading that each cell stands under."""
    questions = [""]
    for cell in cells:
        text = join_text(cell.get("source")) if cell.get("cell_type") != "code" else ""
        questions.append(find_question_heading(text) or questions[-1])
    return questions[1:]


def _copy_continue_tag(cell: Cell, new: Cell) -> Cell:
    """It changes only how Run All behaves, so it is not listed as a change."""
    metadata = cell.get("metadata", {})
    tags = metadata.get("tags", [])
    if CONTINUE_TAG in tags or CONTINUE_TAG not in new.get("metadata", {}).get("tags", []):
        return cell
    return cell | {"metadata": metadata | {"tags": [*tags, CONTINUE_TAG]}}


def _replace_content(cell: Cell, new: Cell) -> Cell:
    merged = new | {key: cell[key] for key in ("id", "metadata") if key in cell}
    if checksum := get_nbgrader_metadata(new).get("checksum"):  # nbgrader validates against it
        flags = (get_nbgrader_metadata(cell) or get_nbgrader_metadata(new)) | {"checksum": checksum}
        merged["metadata"] = merged["metadata"] | {"nbgrader": flags}
    return merged


def _replace_grading(cell: Cell, new: Cell) -> Cell:
    metadata = {k: v for k, v in cell.get("metadata", {}).items() if k not in _GRADING_KEYS}
    metadata |= {k: v for k, v in new.get("metadata", {}).items() if k in _GRADING_KEYS}
    return cell | {"metadata": metadata}


def _create_edited_copy(cell: Cell) -> Cell:
    """A student may have typed an answer into the question's cell."""
    source = _EDITED_COPY_NOTE + join_text(cell.get("source"))
    return cell | {"id": uuid4().hex[:8], "metadata": {}, "source": source}
