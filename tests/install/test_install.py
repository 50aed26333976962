"""coursekit as a new user installs it: new environments, outside the checkout, not as root."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import nbformat
import pytest

from coursekit.checks import declared
from coursekit.grading.commands.init import init_course, list_built_in_assignments
from coursekit.grading.commands.simulate import fill_answers, load_model_answers
from coursekit.grading.distribution.handout import write_handout
from coursekit.grading.release import release_assignment

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
OLDEST, NEWEST = "3.11", "3.15"
HW1 = "hw1_typology"


def run_process(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(autouse=True)
def disable_compiler(monkeypatch):
    """Most students have none, so every dependency must come as a wheel."""
    monkeypatch.setenv("CC", "false")
    monkeypatch.setenv("CXX", "false")


@pytest.fixture
def public_directory():
    """A directory that every user can enter, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def user_options(public_directory):
    """Options of `subprocess` for an ordinary user in an empty home."""
    home = public_directory / "home"
    home.mkdir()
    options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}}
    options["env"] |= {k: v for k, v in os.environ.items() if k.startswith("OPENBLAS")}
    if os.geteuid() == 0:
        os.chown(home, 65534, 65534)
        options |= {"user": 65534, "group": 65534, "extra_groups": []}
    return options


@pytest.fixture
def conda_command():
    if not (path := shutil.which("micromamba")):
        pytest.skip("needs micromamba")
    return [path, "create", "--yes", "--quiet", "--always-copy"]


@pytest.fixture
def checkout(public_directory):
    """The files that git tracks, as they are now, in a repository of their own."""
    copy = public_directory / "checkout"
    for name in run_process("git", "ls-files", cwd=ROOT).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run_process(*git, *arguments)
    return copy


def create_venv(public_directory):
    """With the system's Python if it will do, since ours may lie in a private home."""
    system = shutil.which(f"python{OLDEST}", path=os.defpath)
    run_process(system or sys.executable, "-m", "venv", "--without-pip", public_directory / "env")
    return public_directory / "env" / "bin" / "python"


def install_package(python, requirement, **options):
    run_process(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        requirement,
        **options,
    )


@pytest.mark.parametrize("method", ["wheel", "git URL, newest Python", "environment.yml"])
def test_demo_and_lab_work_after_installing(
    method, public_directory, checkout, user_options, running_lab, request
):
    env = public_directory / "env"
    if method == "wheel":
        run_process(sys.executable, "-m", "build", "--outdir", public_directory / "dist", checkout)
        install_package(
            create_venv(public_directory), next((public_directory / "dist").glob("*.whl"))
        )
    elif method == "environment.yml":
        run_process(
            *request.getfixturevalue("conda_command"),
            "-p",
            env,
            "-f",
            "environment.yml",
            cwd=checkout,
        )
    else:
        packages = [f"python={NEWEST}", "pip"]
        run_process(
            *request.getfixturevalue("conda_command"), "-p", env, "-c", "conda-forge", *packages
        )
        run_process(
            env / "bin" / "python", "-m", "pip", "install", "--quiet", f"git+{checkout.as_uri()}"
        )
    shutil.rmtree(checkout)
    coursekit = str(env / "bin" / "coursekit")

    output = run_process(coursekit, "demo", **user_options)
    assert re.search(r"correct, with NumPy +14 / 14", output)
    assert re.search(r"blank +0 / 14", output)
    with running_lab([coursekit], "study", **user_options) as address:
        with urllib.request.urlopen(address("api/contents/assignments")) as listing:
            names = {entry["name"] for entry in json.load(listing)["content"]}
        assert names == set(list_built_in_assignments())

    code = "from coursekit.errors import import_extra; import_extra('torch', 'cnn')"
    missing = subprocess.run(
        [env / "bin" / "python", "-c", code], capture_output=True, **user_options
    )
    assert b'pip install ".[cnn]"' in missing.stderr


def test_a_student_needs_only_the_handout(public_directory, user_options):
    course = init_course(public_directory / "course")
    for name in course.list_assignments():
        release_assignment(course, name)
    with zipfile.ZipFile(write_handout(course)) as archive:
        archive.extractall(public_directory)
    (handout,) = public_directory.glob("handout-*")
    shutil.rmtree(course.root)
    python = create_venv(public_directory)
    readme = (handout / "README.md").read_text()
    install_package(python, readme.split('pip install "')[1].split('"')[0], cwd=handout)

    work_directory = user_options["cwd"] / "coursework"
    lab = [python, "-m", "coursekit", "lab", work_directory, "--no-open"]
    run_process(*lab, **user_options | {"cwd": handout})
    path = work_directory / "assignments" / HW1 / f"{HW1}.ipynb"
    right = load_model_answers(HW1)
    wrong = {"numeric_terms": right["numeric_terms"].replace("4 *", "2 *")}
    nbformat.write(fill_answers(nbformat.read(path, 4), right | wrong), path)
    own_content = path.read_bytes()
    run_process(*lab, **user_options | {"cwd": handout})
    assert path.read_bytes() == own_content

    def execute_notebook(notebook):
        jupyter = [python, "-m", "nbconvert", "--to=markdown", "--stdout", "--execute"]
        return run_process(*jupyter, "--allow-errors", notebook, **user_options)

    assert "Hint: This divides the number of all rows" in execute_notebook(
        work_directory / "notebooks/00_start.ipynb"
    )
    check_process = subprocess.run(
        [python, "-m", "coursekit", "check", path], capture_output=True, text=True, **user_options
    )
    for output in (execute_notebook(path), check_process.stdout):
        assert "by 2 sd, not 4" in output
        assert "hw1.oversample" in output
    refused = subprocess.run(
        [python, "-m", "coursekit", "demo"], capture_output=True, **user_options
    )
    assert refused.stderr.startswith(b"Error: ")

    (package,) = (public_directory / "env").glob("lib/*/site-packages/coursekit")
    assert not (package / "checks" / "exercises").exists()
    texts = [p.read_text("utf-8") for p in [*package.rglob("*.py"), *handout.rglob("*.json")]]
    for notebook in handout.rglob("*.ipynb"):
        texts += [cell.source for cell in nbformat.read(notebook, 4).cells]
    all_text = "\n".join(texts)
    assert "**Marking guide" not in all_text
    for name in list_built_in_assignments():
        for answer in load_model_answers(name).values():
            assert answer not in all_text
    assert len(declared("hw1")) == check_process.stdout.count("Passed") + 1
