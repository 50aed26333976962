import pytest

from coursekit.checks._probe.patterns import find_slips
from coursekit.checks._probe.source import load_sources
from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.commands.simulate import load_alternative_answers, load_model_answers
from tests.checks.helpers import run_cell


def list_kinds(function):
    return {slip.kind for source in load_sources(function) for slip in find_slips(source)}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return v == np.nan", "nan_comparison"),
        ("return v is 'a'.lower()", "identity"),
        ("return v.sum", "uncalled"),
        ("return [[0] * 2] * v", "aliasing"),
        ("return v == 1 or 2", "partial_comparison"),
        ("return v > 0 & v < 1", "precedence"),
        ("return v[:][0]", "chained_index"),
        ("for x in v: v.remove(x)\n    return v", "mutated_iterable"),
        ("p = 0\n    for x in v: p *= x\n    return p", "absorbing_start"),
        ("best = 0\n    for x in v: print(x > best)\n    return v", "never_updated"),
        ("w = abs(v)\n    return v", "unused_variable"),
        ("return 1", "unused_parameter"),
    ],
)
def test_pattern_is_found_alone(body, kind):
    assert list_kinds(run_cell(f"def f(v):\n    {body}")["f"]) == {kind}


@pytest.mark.parametrize("assignment", [a for a in list_built_in_assignments() if a != "project"])
def test_correct_solutions_match_no_pattern(assignment):
    for answers in (load_model_answers(assignment), *load_alternative_answers(assignment).values()):
        cells = [cell for cell in answers.values() if "def " in cell]
        for cell in cells:
            kinds = set().union(*map(list_kinds, run_cell(cell).values()))
            assert not kinds, cell
