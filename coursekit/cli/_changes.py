"""Print what `lab` and `update` changed."""

from typing import TYPE_CHECKING

from coursekit.cli._output import print_line

if TYPE_CHECKING:
    from coursekit.grading.updates.directory import DirectoryUpdate, FileChange

_MAX_LISTED_CELLS = 8  # of each file, besides conflicts


def print_changes(update: "DirectoryUpdate") -> None:
    """List the changed files and cells, every conflict, and where the backups are."""
    from coursekit.grading.updates.directory import DIFF_FILENAME

    for change in update.changes:
        if change.action != "added":
            _print_file_change(change)
    if directory := update.backup_directory:
        print_line(f"Each change, line by line: {directory / DIFF_FILENAME}")
        if (directory / "before").exists():
            print_line(f"Your files as they were: {directory / 'before'}")
        if (directory / "new").exists():
            print_line(f"The new version of each file with a conflict: {directory / 'new'}")


def _print_file_change(change: "FileChange") -> None:
    if change.action == "conflict":
        print_line(f"{change.name}: conflict. It differs from the new version, and yours stays.")
        return
    print_line(f"{change.name}:" if change.cells else f"{change.name}: updated.")
    applied = [cell for cell in change.cells if cell.action != "conflict"]
    for cell in applied[:_MAX_LISTED_CELLS]:
        print_line(f"  {cell.action.capitalize()} the {cell.label}")
    if applied[_MAX_LISTED_CELLS:]:
        print_line(f"  ... and {len(applied) - _MAX_LISTED_CELLS} more")
    for cell in change.cells:
        if cell.action == "conflict":
            yours = "edited" if cell.before else "deleted"
            theirs = "changes" if cell.after else "removes"
            print_line(
                f"  Conflict: you {yours} the {cell.label}, which the new version {theirs}. "
                "Yours stays."
            )
