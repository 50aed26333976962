import pytest

from coursekit.grading.course.names import are_names_compatible


@pytest.mark.parametrize(
    ("first", "second", "is_compatible"),
    [
        ("O'Brien, Zoë", "Zoe OBrien", True),
        ("obrienzoë", "Zoë M. O'Brien", True),
        ("Team A-Bo Ek", "Bo Ek", True),
        ("李雷", "雷 李", True),
        ("", "Ada King", True),
        ("Team A", "Ada King", False),
        ("A", "Ada King", False),
        ("A K", "Ada King", False),
        ("Kings", "Ada King", False),
        ("Bo King", "Ada King", False),
    ],
)
def test_name_compatibility(first, second, is_compatible):
    assert (
        are_names_compatible(first, second) is are_names_compatible(second, first) is is_compatible
    )
