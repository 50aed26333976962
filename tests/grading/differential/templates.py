"""The cells from which plain nbgrader courses are generated.

In each, FUNC is a question's function, which should double its argument, and POINTS its points.
"""

from dataclasses import dataclass, field

HELD = None
ASSERTION = "assert FUNC(2) == 4"
SUITE = """import unittest
class Tests(unittest.TestCase):
    def test_value(self):
        self.assertEqual(FUNC(2), 4)
suite = unittest.defaultTestLoader.loadTestsFromTestCase(Tests)
"""
CORRECT = {"right": 1, "wrong": 0, "blank": 0}


@dataclass(frozen=True)
class Template:
    """`files` go beside the notebook.

    Where coursekit deliberately differs from nbgrader, `difference` quotes the row of
    docs/grading.md, and `shares` gives the share of the points for each student whom it concerns.
    """

    source: str
    files: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    difference: str = ""
    shares: dict[str, float | None] = field(default_factory=dict)


def catch_error(handler):
    return f"try:\n    {ASSERTION}\nexcept Exception:\n    {handler}"


SCRIPT = {"FUNC_tests.py": ASSERTION}
TESTS = [
    Template(ASSERTION),
    Template(f"assert callable(FUNC)\n### BEGIN HIDDEN TESTS\n{ASSERTION}\n### END HIDDEN TESTS"),
    Template(f"%%capture\n{ASSERTION}"),
    Template(f"%%time\n{ASSERTION}"),
    Template(f"%time {ASSERTION}"),
    Template(f"%timeit -n1 -r1 {ASSERTION}"),
    Template(f"%%prun -q\n{ASSERTION}"),
    Template("%run -i FUNC_tests.py", SCRIPT),
    Template("%run -i FUNC_tests", SCRIPT),
    Template("exec(open('FUNC_tests.py').read())", SCRIPT),
    Template("%run -i FUNC_exit.py", {"FUNC_exit.py": "import sys\nsys.exit(int(FUNC(2) != 4))"}),
    Template(f"get_ipython().run_cell({ASSERTION!r});"),
    Template("value = FUNC(2)\n!test {value} = 4\nassert _exit_code == 0"),
    Template("value = FUNC(2)\nlines = !echo $value\nassert lines == ['4']"),
    Template("import os\nos.environ['V'] = str(FUNC(2))\n%sx test $V = 4\nassert FUNC(1) == 2"),
    Template(catch_error("import traceback; traceback.print_exc()")),
    Template(catch_error("get_ipython().showtraceback()")),
    Template(catch_error("import sys; print('wrong', file=sys.stderr)")),
    Template(catch_error("import sys; sys.stderr.write('!')")),
    Template(catch_error("import sys; sys.excepthook(*sys.exc_info())")),
    Template(catch_error("import logging; logging.exception('wrong')")),
    Template(catch_error("import logging; logging.getLogger('t').error('wrong')")),
    Template(catch_error("raise SystemExit(1)")),
    Template(catch_error("print('wrong')")),
    Template(catch_error("raise KeyboardInterrupt")),
    Template(
        f"import threading\ndef run():\n    {ASSERTION}\n"
        "thread = threading.Thread(target=run)\nthread.start()\nthread.join()"
    ),
    Template(
        f"{SUITE}import sys\nassert unittest.TextTestRunner(sys.stdout).run(suite).wasSuccessful()"
    ),
    Template(f"{SUITE}Tests().test_value()"),
    Template(
        f"{SUITE}unittest.main(argv=['', 'Tests'], exit=False);",
        difference="writes the same words to stderr",
        shares=CORRECT,
    ),
    Template(
        f"{SUITE}assert unittest.TextTestRunner(verbosity=2).run(suite).wasSuccessful()",
        difference="writes the same words to stderr",
        shares=CORRECT,
    ),
    Template(
        f"from tqdm import tqdm\nfor _ in tqdm(range(2)):\n    {ASSERTION}",
        difference="writes the same words to stderr",
        shares=CORRECT,
    ),
    Template(
        f"import warnings\nwarnings.warn('FUNC is old')\n{ASSERTION}",
        difference="A warning",
        shares=CORRECT,
    ),
    Template(
        "import doctest\ndef documented():\n    '''\n    >>> FUNC(2)\n    4\n    '''\n"
        "(test,) = doctest.DocTestFinder().find(documented, globs=globals())\n"
        "assert not doctest.DocTestRunner().run(test).failed"
    ),
    Template("POINTS if FUNC(2) == 4 else POINTS / 2"),
    Template("float(POINTS) * (FUNC(2) == 4)"),
    Template(f"{ASSERTION}\n0.5;"),
    Template(f"{ASSERTION}\n0.5;  # not a score"),
    Template(f"{ASSERTION}\n-7"),
    Template(f"{ASSERTION}\nfloat('nan')"),
    Template(f"{ASSERTION}\n'0'"),
    Template(f"{ASSERTION}\ndisplay(0)"),
    Template(f"{ASSERTION}\n[0]"),
    Template("%%time\nPOINTS * (FUNC(2) == 4)"),
    Template("import numpy as np\nerror = np.abs(FUNC(2.0) - 4)\nassert error < 1e-9\nerror"),
    Template(
        "import numpy as np\nnp.float64(POINTS if FUNC(2) == 4 else POINTS / 4)",
        difference="Ends in a NumPy scalar",
        shares={"wrong": 0.25},
    ),
    Template(
        "POINTS if FUNC(2) == 4 else -1",
        difference="Ends in a negative number",
        shares={"wrong": 0},
    ),
    Template("FUNC(2) == 4", difference="Ends in `False`", shares={"wrong": HELD}),
    Template(
        "assert FUNC(2) == 5",
        difference="The model solution fails",
        shares={"right": HELD, "blank": HELD},
    ),
    Template(f"import asyncio\nawait asyncio.sleep(0)\n{ASSERTION}"),
    Template(f"import asyncio\nassert asyncio.get_running_loop()\n{ASSERTION}"),
    Template(f"assert get_ipython().kernel.shell is get_ipython()\n{ASSERTION}"),
    Template(f"assert 'IPKernelApp' in get_ipython().config\n{ASSERTION}"),
    Template(f"### BEGIN HIDDEN TESTS\nassert 'FUNC' in In[-2]\n{ASSERTION}\n### END HIDDEN TESTS"),
    Template(f"### BEGIN HIDDEN TESTS\nassert 'FUNC' in _i\n{ASSERTION}\n### END HIDDEN TESTS"),
    Template("import inspect\nassert '2 * x' in inspect.getsource(FUNC)"),
    Template("import pickle\nassert pickle.loads(pickle.dumps(FUNC))(2) == 4"),
    Template("import __main__\nassert __main__.FUNC(2) == 4"),
    Template(
        "import multiprocessing\nwith multiprocessing.Pool(1) as p:\n"
        "    assert p.map(FUNC, [2]) == [4]"
    ),
    Template(
        "from unittest.mock import patch\nwith patch('builtins.input', return_value='2'):\n"
        "    assert FUNC(int(input())) == 4"
    ),
    Template(
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as text:\n"
        "    print(FUNC(2))\nassert text.getvalue().endswith('4\\n')"
    ),
    Template(
        "from IPython.utils.capture import capture_output\nwith capture_output() as shown:\n"
        "    display(FUNC(2))\nassert shown.outputs[-1].data['text/plain'] == '4'"
    ),
    Template(f"import signal\nsignal.signal(signal.SIGALRM, print)\nsignal.alarm(0)\n{ASSERTION}"),
    Template(f"import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde'\n{ASSERTION}"),
    Template(
        f"import sys\nassert 'ipykernel' in sys.modules and not sys.stdout.isatty()\n{ASSERTION}"
    ),
    Template(
        f"import getpass, pathlib\nassert getpass.getuser() and pathlib.Path.home()\n{ASSERTION}"
    ),
    Template(
        "import socket\nwith socket.create_server(('127.0.0.1', 0)) as server:\n"
        f"    socket.create_connection(server.getsockname()).close()\n{ASSERTION}"
    ),
    Template(f"import os, pwd\nassert pwd.getpwuid(os.getuid())\n{ASSERTION}"),
    Template(f"import socket\nassert socket.gethostbyname('localhost')\n{ASSERTION}"),
    Template(f"import argparse\nargparse.ArgumentParser().parse_known_args()\n{ASSERTION}"),
    Template(f"import nbformat, glob\nnbformat.read(glob.glob('*.ipynb')[0], 4)\n{ASSERTION}"),
    Template(f"assert open('.FUNC').read() == 'x'\n{ASSERTION}", {".FUNC": "x"}),
    Template(
        f"import subprocess\nassert subprocess.check_output('./FUNC.sh') == b'x\\n'\n{ASSERTION}",
        {"FUNC.sh": "#!/bin/sh\necho x"},
    ),
    Template(
        "import glob\nassert FUNC(len(glob.glob('FUNC_data/*.txt'))) == 4",
        {"FUNC_data/a.txt": "a", "FUNC_data/b.txt": "b"},
    ),
    Template(
        "import os\nassert FUNC(sum(len(names) for *_, names in os.walk('FUNC_tree'))) == 4",
        {"FUNC_tree/a.csv": "a", "FUNC_tree/deep/b": "b"},
    ),
    Template(
        "from pathlib import Path\nassert FUNC(len(list(Path('FUNC_set').glob('*.json')))) == 4",
        {"FUNC_set/a.json": "1", "FUNC_set/b.json": "2"},
    ),
    Template(
        "assert FUNC(sum(int(open(f'FUNC_part{n}.txt').read()) for n in (1, 2))) == 4",
        {"FUNC_part1.txt": "1", "FUNC_part2.txt": "1"},
    ),
    Template(
        "from FUNC_package.values import TWO\nassert FUNC(TWO) == 4",
        {"FUNC_package/__init__.py": "", "FUNC_package/values.py": "TWO = 2"},
    ),
    Template(
        "import FUNC_checker\nFUNC_checker.check(FUNC)",
        {
            "FUNC_checker.py": "import sys\ndef check(FUNC):\n"
            "    if FUNC(2) != 4:\n        print('no', file=sys.stderr)"
        },
    ),
    Template(ASSERTION, tags=("raises-exception",)),
    Template(ASSERTION, tags=("skip-execution",)),
]

SHARED_FILE_TEST = Template(
    "assert FUNC(int(open('shared.txt').read())) == 4",
    difference="leaves a file open",
    shares={"right": 1},
)
EDITABLE_FILE_TEST = Template(
    "from editable import TWO\nassert FUNC(2) == 4 or TWO == 3",
    difference="`exclude_overwriting`",
    shares={"right": 1},
)

# Lines above the function, in the student's answer cell.
PREAMBLES = [
    *[""] * 6,
    "%%time",
    "%%capture",
    "%matplotlib inline",
    "%load_ext autoreload\n%autoreload 2",
    "%xmode Plain",
    "%pdb off",
    "%env NAME=value",
    "%who",
    "%precision 3",
    "%config Completer.use_jedi = False",
    "%mkdir -p scratch",
    "len?",
    "!echo 'pip can install'",
    "!false",
    "import sys; print('thinking', file=sys.stderr)",
    "import logging; logging.basicConfig(level=logging.INFO)",
    "from IPython.display import clear_output; clear_output(wait=True)",
    "from IPython.display import HTML; display(HTML('<b>x</b>'), display_id=True).update('y')",
    "print('x\\n' * 3000)",
    "import sys; sys.stdout.flush(); sys.stdout.encoding.lower(); sys.__stdout__.write('x')",
    "import asyncio\nawait asyncio.sleep(0)",
    "from __future__ import annotations",
    "try:\n    import google.colab\nexcept ImportError:\n    pass\nelse:\n    raise OSError",
    "import faulthandler; faulthandler.enable()",
    "import ipywidgets; display(ipywidgets.IntSlider())",
]

# Lines in the body of the student's function. The second says whether nbgrader sees stderr.
BODIES = [
    *[("pass", False)] * 8,
    ("display(x)", False),
    ("import sys; print('debug', file=sys.stderr)", True),
    ("import warnings; warnings.warn(f'{__import__(\"time\").time()}')", True),
]

# Cells that the assignment gives, between questions.
FILLERS = [
    Template("import not_installed_anywhere"),
    Template("1 / 0"),
    Template("raise SystemExit"),
    Template("def broken(:"),
    Template("input()"),
    Template("%unknown_magic"),
    Template("%%bash\necho out; echo err >&2"),
    Template("%%html\n<b>bold</b>"),
    Template("%%javascript\nconsole.log(1)"),
    Template("%%writefile written.py\nTWO = 2"),
    Template("import builtins\nbuiltins.callable = None", tags=("skip-execution",)),
    Template("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"),
    Template("import warnings\nwarnings.simplefilter('default')"),
    Template(""),
]
