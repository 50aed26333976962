"""A small plain nbgrader course, and sample files of each LMS."""

import csv
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import load_students
from coursekit.grading.lms.collect import collect_submissions
from coursekit.grading.lms.export import export_marks
from coursekit.grading.lms.pack import pack_feedback
from coursekit.grading.results import CellResult, Result
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.gradebook.marks import record_result
from tests.grading.helpers import (
    HW1,
    KERNEL_METADATA,
    create_cell,
    create_zip_archive,
    save_manual_mark,
)

HW2 = "hw2_vdbc"
NOTEBOOK = f"{HW1}.ipynb"
ROSTER = """username,name,email,canvas id,submitted
zoe,"O'Brien, Zoë",zoe@x.edu,101,2020-02-01 23:00
li1,李雷,li1@x.edu,102,2020-02-03 08:00
li2,李雷,li2@x.edu,103,2020-02-03 08:00
sum,=1+1,sum@x.edu,104,
pdf,Pat Doe,pdf@x.edu,105,2020-02-01 10:00
open,Olga Open,open@x.edu,106,2020-02-01 10:00
absent,Abe Sent,absent@x.edu,107,
"""
CLASS_LIST = """username,name,email,canvas id
ada,Ada King,ada@x.edu,1
bo,Bo Ek,bo@x.edu,2
cy,Cy Young,cy@x.edu,3
di,Di Wu,di@x.edu,4
ed,Ed Ray,ed@x.edu,5
"""
SETTINGS = """timezone = "Europe/Berlin"
[late]
percent_per_day = 10
[assignments.hw2]
weight = 1
due = 2020-03-01
[assignments.hw1]
weight = 3
due = 2020-02-01
extensions."li2@x.edu" = 1
"""
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (8),Homework 1 (9),Current Score\r
,,,,,,Manual Posting,\r
    Points Possible,,,,,5.00,100.00,(read only)\r
"O'Brien, Zoë",101,007,zoe,A,4.50,{},90.00\r
李雷,103,008,li2,A,,{},\r
李雷,102,009,li1,B,EX,{},\r
"Doe, Pat",105,010,pdf,B,1.00,55,20.00\r
"Student, Test",999,,abc,B,,,\r
"""
BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"HW1 [Total Pts: 20 Score] |12345"\n'
    '"O\'Brien"\t"Zoë"\t"zoe"\t"{}"\n"Open"\t"Olga"\t"open"\t"Needs Grading"\n'
)
MOODLE = {  # the placeholders are the grade and its modification time
    "en": "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments\n"
    'Participant 21,Zoë O\'Brien,zoe@x.edu,Submitted,{},100.00,Yes,"Monday, 2 March 2020, 9:00 AM"'
    ",{},\nParticipant 22,Abe Sent,absent@x.edu,No submission,,100.00,Yes,-,-,\n",
    "de": "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback\n"
    'Teilnehmer/in21,Zoë O\'Brien,zoe@x.edu,Abgegeben,{},"25,00",Ja,"Montag, 2. März 2020, 09:00"'
    ',{},\nTeilnehmer/in22,Abe Sent,absent@x.edu,Keine Abgabe,,"25,00",Ja,-,-,\n',
}


def create_notebook(value=1, answer="Because."):
    """Eight automatic points if `value` is 1, and a written answer for two."""
    cells = [
        create_cell("code", f"x = {value}", solution=True),
        create_cell("test", "assert x == 1", grade=True, locked=True, points=8),
        create_cell("why", answer, new_markdown_cell, grade=True, solution=True, points=2),
    ]
    return nbformat.writes(new_notebook(cells=cells, metadata=KERNEL_METADATA))


_SOURCE_NOTEBOOK = create_notebook()


def find_notes(result, text):
    """The items of the notes whose heading contains `text`."""
    return [item for heading, items in result.notes.items() if text in heading for item in items]


def list_notes(result):
    return find_notes(result, "")


class CourseDriver:
    """Runs the LMS commands on a course in `directory`, and reads what they wrote."""

    def __init__(self, directory, assignments=(HW1, HW2)):
        self.directory = directory
        self.course = Course(directory.resolve() / "course")
        self.course.root.mkdir(exist_ok=True)
        for name in assignments:
            self.add_assignment(name)

    @classmethod
    def copy_graded_course(cls, directory):
        """hw1 came through Canvas, and one student's hw2 through Moodle."""
        shutil.copytree(_create_graded_course().name, directory, dirs_exist_ok=True)
        return cls(directory, ())

    def add_assignment(self, name, notebook=None):
        directory = self.course.get_source_directory(name)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{notebook or name}.ipynb").write_text(_SOURCE_NOTEBOOK, encoding="utf-8")

    def write_file(self, name, content, *, day=1, encoding="utf-8"):
        """Write a text file, or a zip if `content` is a dict. Return its path."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_zip = isinstance(content, dict)
        path.write_bytes(create_zip_archive(content, day) if is_zip else content.encode(encoding))
        return path

    def write_settings(self, text):
        self.write_file("course/course.toml", text)

    def collect(
        self, files, assignment=HW1, *, day=1, roster=None, times=None, groups=None, **options
    ):
        """Collect a path, or a zip of {name: content}. The tables are CSV text."""
        download = self.write_file("s.zip", files, day=day) if isinstance(files, dict) else files
        if roster:
            options["rosters"] = [self.write_file("r.csv", roster)]
        times = times and self.write_file("times.csv", times)
        options["groups"] = groups and self.write_file("groups.csv", groups)
        return collect_submissions(self.course, assignment, download, times=times, **options)

    def grade(self, assignment=HW1):
        grade_assignment(self.course, assignment, jobs=1, sandbox=False)

    def record_points(self, points_by_id, assignment=HW1):
        """Store the (automatic, written) points of each submission, without running a kernel."""
        sync_assignment(self.course, assignment)
        for student, points in points_by_id.items():
            cells = [
                CellResult(assignment, name, points=value, max_points=maximum)
                for name, value, maximum in zip(("test", "why"), points, (8, 2), strict=True)
            ]
            record_result(self.course, Result(student, assignment, cells=cells))

    def export(self, template=None, **options):
        """Export, and return the result with the file's `rows`. `template` is CSV text."""
        template = template and self.write_file("t.csv", template)
        result = export_marks(self.course, self.directory / "out.csv", template=template, **options)
        with open(result.path, encoding="utf-8-sig", newline="") as file:
            result.rows = list(csv.reader(file))
        return result

    def export_columns(self, *columns, assignment=HW1, **options):
        """The named columns of the default export, by student id."""
        header, *rows = self.export(**options).rows
        indexes = [header.index(c if c == "total %" else f"{assignment}: {c}") for c in columns]
        return {row[0]: [row[index] for index in indexes] for row in rows}

    def pack_pages(self, student_ids, assignment=HW1, **options):
        """The path in the feedback zip of each student's page."""
        pages = {student: self.write_file(f"{student}.html", student) for student in student_ids}
        result = pack_feedback(self.course, assignment, pages, **options)
        with zipfile.ZipFile(result.path) as archive:
            return {archive.read(name).decode(): name for name in archive.namelist()}

    def read_submission(self, student, assignment=HW1):
        directory = self.course.get_submitted_directory(student, assignment)
        paths = (path for path in directory.rglob("*") if path.is_file())
        return {p.relative_to(directory).as_posix(): p.read_text("utf-8", "replace") for p in paths}

    def read_groups(self, assignment=HW1):
        """The member ids of each group that has members or a submission, by name."""
        submitted_ids = self.course.list_students(assignment)
        groups = load_students(self.course).get_groups(assignment)
        return {
            g.name: sorted(g.member_ids)
            for g in groups
            if g.member_ids or g.owner_id in submitted_ids
        }

    def read_names(self, assignment=HW1):
        """The name of each student who has a submission, by id."""
        students = load_students(self.course)
        return {each: students.get_name(each) for each in self.course.list_students(assignment)}


@cache
def _create_graded_course():
    temporary_directory = tempfile.TemporaryDirectory()  # removed when the process exits
    driver = CourseDriver(Path(temporary_directory.name))
    driver.write_settings(SETTINGS)
    notebook = create_notebook(answer="My answer.")
    files = {f"s_{user}_{user}0_hw1.ipynb": notebook for user in (101, 102, 103, 106)}
    files["s_104_1040_hw1.ipynb"] = create_notebook(2, "My answer.")
    files["s_105_1050_hw1.pdf"] = "%PDF-1.4"
    driver.collect(driver.write_file("canvas.zip", files), roster=ROSTER)
    files = {"Zoë OBrien_21_assignsubmission_file/hw2.ipynb": notebook}
    driver.collect(files, HW2, roster=MOODLE["de"].format("", "-"))
    driver.grade(HW1)
    driver.grade(HW2)
    for student, points in {"zoe": 1.5, "li1": 2, "li2": 2, "sum": 0}.items():
        save_manual_mark(driver.course, student, "why", points)
    save_manual_mark(driver.course, "zoe", "why", 2, assignment=HW2)
    return temporary_directory
