"""The website: ``make docs``. Its pages are the repository's own files, with the README first."""

import re
from pathlib import Path

from docutils import nodes

from coursekit import __version__

ROOT = Path(__file__).parents[1]
SECTIONS = {
    "Lessons": [
        *("00_start", "readiness", "01_typology", "07_evaluation", "08_remedies", "02_vdbc"),
        *("03_lazy_fca", "04_patterns", "05_tab2img", "06_wafer", "09_case_study", "glossary"),
    ],
    "For students": ["students", "hints"],
    "For instructors": [
        *("instructors", "authoring", "lms", "groups", "grading", "sandbox", "marking", "policy"),
        "gradescope",
    ],
    "Methods": [
        *("imbalance", "typology", "vdbc", "fca", "patterns", "auto", "tab2img", "wafer", "data"),
    ],
    "Reference": ["api", "reference/*", "performance", "architecture", "contributing", "CHANGELOG"],
}

project, release, html_title = "coursekit", __version__, "coursekit"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "notebooks/*"]
exclude_patterns = ["**/.ipynb_checkpoints"]
html_theme = "furo"
html_copy_source = html_show_copyright = False
html_static_path, html_css_files = ["site.css"], ["site.css"]
nb_execution_mode = "off"  # the walkthroughs are stored with their outputs
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
default_role = "literal"
autodoc_typehints = "none"
napoleon_use_ivar, napoleon_use_rtype = True, False


def find_page(name):
    """The document with this name, without its directory and suffix."""
    directories = ("notebooks", "docs", "docs/methods", ".")
    paths = [path for top in directories for path in (ROOT / top).glob(f"{name}.*")]
    pages = sorted(path for path in paths if path.suffix != ".png")
    return [path.relative_to(ROOT).with_suffix("").as_posix() for path in pages]


def edit_source(app, name, source):
    # A link to an assignment would publish its source notebook, which has the solutions.
    source[0] = re.sub(r"\[([^\]]+)\]\(\.\./assignments/[^)]+\)", r"\1", source[0])
    if name == root_doc:
        for caption, names in SECTIONS.items():
            pages = "\n".join(page for name in names for page in find_page(name))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"


def hide_question_sources(app, doctree):
    """The source of a practice question holds its answer."""
    for cell in doctree.findall(nodes.container):
        if cell.get("cell_metadata", {}).get("jupyter", {}).get("source_hidden"):
            del cell[0]


def skip_member(app, kind, name, member, is_skipped, options):
    """What an estimator inherits from scikit-learn is documented there."""
    return (getattr(member, "__module__", None) or "").startswith("sklearn") or None


def copy_start_page(app, error):
    if error is None:
        (app.outdir / "index.html").write_bytes((app.outdir / "README.html").read_bytes())


def setup(app):
    app.connect("source-read", edit_source)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("doctree-read", hide_question_sources)
    app.connect("build-finished", copy_start_page)
