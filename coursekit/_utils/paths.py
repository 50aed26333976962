"""The directories of the bundled data, walkthroughs and assignments."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# In a wheel the three directories are inside the package; in a checkout they are beside it.
CONTENT_DIRECTORY = (
    PACKAGE_DIRECTORY / "_content"
    if (PACKAGE_DIRECTORY / "_content").is_dir()
    else PACKAGE_DIRECTORY.parent
)

ASSIGNMENTS_DIRECTORY = CONTENT_DIRECTORY / "assignments"
DATA_DIRECTORY = CONTENT_DIRECTORY / "data"
NOTEBOOKS_DIRECTORY = CONTENT_DIRECTORY / "notebooks"
BUILT_IN_DIRECTORY = PACKAGE_DIRECTORY / "checks" / "exercises"
