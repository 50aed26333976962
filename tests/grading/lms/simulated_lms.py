"""One simulated class in the form of each LMS.

Ada and Bo are the group "Team 1", a day late. Cy and Di work alone, and Ed hands in nothing.
"""

from dataclasses import dataclass

STUDENTS = [
    ("ada", "Ada", "King", "Team 1"),
    ("bo", "Bo", "Ek", "Team 1"),
    ("cy", "Cy", "Young", ""),
    ("di", "Di", "Wu", ""),
    ("ed", "Ed", "Ray", ""),
]
LATE_TIME, TIME = "2020-02-02 09:00", "2020-02-01 09:00"


@dataclass
class SimulatedLms:
    """`paths` are those of the group's, Cy's and Di's notebooks. `tables` is keyed by option.

    `gradebook` is the template, whose `mark_column` is out of 100. `pages` are the starts of the
    names in the feedback zip.
    """

    paths: list[str]
    tables: dict[str, str]
    gradebook: str
    mark_column: int
    pages: list[str]
    second_upload: str = ""  # Bo's copy of the group's notebook


def format_table(header, row_format):
    rows = (
        row_format.format(
            n=number,
            login=login,
            first=first,
            last=last,
            group=group,
            time=LATE_TIME if group else TIME if login != "ed" else "-",
        )
        for number, (login, first, last, group) in enumerate(STUDENTS, 1)
    )
    return "\n".join([header, *rows, ""])


_CANVAS = (
    format_table(
        "Student,ID,SIS User ID,SIS Login ID,Section,HW1 (9)\n    Points Possible,,,,,100.00",
        '"{last}, {first}",10{n},00{n},{login},A,',
    )
    + f'"Student, Test",199,,{"ab" * 20},A,\n'
)
_MOODLE = (
    format_table(
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade)",
        "Participant 1{n},{first} {last},{login}@x.edu,Submitted,{group},,100.00,Yes,{time},-",
    )
    .replace("Young,cy@x.edu,Submitted,", "Young,cy@x.edu,Submitted,Team 2")
    .replace("Wu,di@x.edu,Submitted,", "Wu,di@x.edu,Submitted,Team 3")
)
_BLACKBOARD = format_table(
    "Apellidos,Nombre,Nombre de usuario,HW1 [Puntos totales: 100 Puntuación] |7",
    "{last},{first},{login},",
)
_BRIGHTSPACE = format_table(
    "OrgDefinedId,Username,Last Name,First Name,Teams,HW1 Points Grade <Numeric MaxPoints:100>,"
    "End-of-Line Indicator",
    "#00{n},#{login},{last},{first},{group},,#",
)
_PLAIN = format_table("username,name,email,HW1", "{login},{first} {last},{login}@x.edu,")
_TIMES = format_table("username,submitted", "{login},{time}")
_GROUPS = "Team 1: ada, bo\n"
_OWN_PAGES = ["ada_", "bo_", "cy_", "di_"]

SIMULATED_LMSS = {
    "canvas": SimulatedLms(
        ["team1_LATE_102_7_hw1.ipynb", "youngcy_103_8_hw1.ipynb", "wudi_104_9_hw1-1.ipynb"],
        {
            "roster": _CANVAS,
            "groups": format_table(
                "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id",
                '"{last}, {first}",10{n},00{n},{login},A,{group},,',
            ),
            "times": f"username,submitted\nada,{LATE_TIME}\n",
        },
        _CANVAS,
        5,
        ["kingada_101_7_", "wudi_104_9_", "youngcy_103_8_"],
    ),
    "moodle": SimulatedLms(
        [f"Team {n}_1{6 - n}_assignsubmission_file/hw1.ipynb" for n in (1, 2, 3)],
        {"roster": _MOODLE},
        _MOODLE,
        5,
        ["Team 1_15_", "Team 2_14_", "Team 3_13_"],
    ),
    "blackboard": SimulatedLms(
        [
            f"HW1_{sender}_intento_2020-02-0{day}-09-00-00_hw1.ipynb"
            for sender, day in (("Team 1", 2), ("cy", 1), ("di", 1))
        ],
        {"roster": _BLACKBOARD, "groups": _GROUPS},
        _BLACKBOARD,
        3,
        _OWN_PAGES,
    ),
    "brightspace": SimulatedLms(
        [
            "5-77 - Team 1 - Bo Ek - Feb 2, 2020 900 AM/hw1.ipynb",
            "63-77 - Cy Young - Feb 1, 2020 900 AM/hw1.ipynb",
            "64-77 - Di Wu - Feb 1, 2020 900 AM/hw1.ipynb",
        ],
        {"roster": _BRIGHTSPACE},
        _BRIGHTSPACE,
        5,
        ["5-77 - ", "63-77 - ", "64-77 - "],
    ),
    "github": SimulatedLms(
        [f"week-1-submissions/week-1-{name}/hw1.ipynb" for name in ("team-1", "cy-gh", "di-gh")],
        {
            "roster": format_table(
                "identifier,github_username,github_id,name,group_name",
                "{login},{login}-gh,{n},,{group}",
            ),
            "times": _TIMES,
        },
        _PLAIN,
        3,
        _OWN_PAGES,
    ),
    "plain": SimulatedLms(
        ["ada/hw1.ipynb", "cy.ipynb", "hw1_di.ipynb"],
        {"roster": _PLAIN, "groups": _GROUPS, "times": _TIMES},
        _PLAIN,
        3,
        _OWN_PAGES,
        second_upload="bo/hw1.ipynb",
    ),
    "nbgrader": SimulatedLms(
        [
            f"{name}+hw1_typology+2020-02-01 09:00:00.0 UTC+x/hw1.ipynb"
            for name in ("ada", "cy", "di")
        ],
        {"roster": _PLAIN, "groups": _GROUPS, "times": _TIMES},
        _PLAIN,
        3,
        _OWN_PAGES,
    ),
}
