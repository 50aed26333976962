import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from coursekit.datasets import Wafers, read_wafers
from coursekit.errors import InputError

MAPS = [np.array([[0, 1, 2], [2, 2, 1]], "uint8"), np.array([[2, 0], [1, 1]], "uint8")]


def assert_wafers_equal(wafers, maps, labels):
    assert [dies.tolist() for dies in wafers.maps] == [dies.tolist() for dies in maps]
    assert {dies.dtype for dies in wafers.maps} == {np.dtype("uint8")}
    assert wafers.labels.tolist() == labels


def test_wm811k_subset_has_expected_counts(shared):
    subset = read_wafers(shared / "data/wafer/wm811k_subset.npz")
    assert (len(subset), Counter(subset.labels)["Near-full"]) == (7548, 141)


def test_sample_pickle_equals_pandas_result(shared):
    path = shared / "data/wafer/wm811k_sample.pkl.xz"
    wafers, table = read_wafers(path), pd.read_pickle(path)
    for dies, raw in zip(wafers.maps, table.waferMap, strict=True):
        assert np.array_equal(np.array([0, 128, 255])[dies], raw)
    assert wafers.labels.tolist() == [name.replace("None", "none") for name in table.failureType]


@pytest.mark.parametrize("protocol", [0, 2])
def test_python2_pickle_in_lswmd_layout(protocol):
    """The files were written by Python 2.7.18 and pandas 0.19.2, from synthetic maps."""
    wafers = read_wafers(Path(__file__).parent / f"python2_protocol{protocol}.pkl")
    assert_wafers_equal(wafers, MAPS * 2, ["Edge-Loc", None, "none", None])
    assert_wafers_equal(wafers.labelled(), [MAPS[0]] * 2, ["Edge-Loc", "none"])


@pytest.mark.parametrize("suffix", ["", ".xz", ".gz", ".bz2", ".zip"])
@pytest.mark.parametrize("dtype", [object, "category", "string", None])
def test_current_pandas_pickles(tmp_path, suffix, dtype):
    labels = pd.Series(["None", None], dtype=dtype)
    table = pd.DataFrame({"waferMap": MAPS, "failureType": labels, "day": pd.Timestamp("2020")})
    table.set_axis([9, 4]).to_pickle(path := tmp_path / f"lot.pkl{suffix}")
    assert_wafers_equal(read_wafers(path), MAPS, ["none", None])


@pytest.mark.parametrize(
    ("cell", "label"),
    [(np.array([0, 0]), None), ([["Loc"]], "Loc"), (b"Loc", "Loc"), (" ", None), (0, 0)],
)
def test_label_encodings_are_normalized(tmp_path, cell, label):
    table = pd.DataFrame({"waferMap": MAPS, "failureType": pd.Series([cell, "Donut"])})
    table.to_pickle(tmp_path / "lot.pkl")
    assert read_wafers(tmp_path / "lot.pkl").labels.tolist() == [label, "Donut"]


def test_npz_layouts_are_supported(tmp_path):
    path = tmp_path / "lot.npz"
    Wafers(MAPS, ["Rayure é", None]).save(path)
    assert_wafers_equal(read_wafers(path), MAPS, ["Rayure é", None])
    Wafers(MAPS, [3, 0]).save(path)
    assert_wafers_equal(read_wafers(path), MAPS, [3, 0])
    np.savez(path, maps=np.array([0.0, 128, 255])[[MAPS[0], MAPS[0]]])
    assert_wafers_equal(read_wafers(path), [MAPS[0]] * 2, [None, None])
    np.savez(path, maps=pd.Series(MAPS), labels=np.array(["a", "b"], dtype=object))
    assert_wafers_equal(read_wafers(path), MAPS, ["a", "b"])


class FileCreatingPayload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize("name", ["lot.pkl", "lot.npz"])
def test_pickle_cannot_execute_code(tmp_path, name):
    content = np.array([FileCreatingPayload(tmp_path / "created")])
    (tmp_path / "lot.pkl").write_bytes(pickle.dumps(content))
    np.savez(tmp_path / "lot.npz", maps=content)
    with pytest.raises(InputError, match=r"io\.open"):
        read_wafers(tmp_path / name)
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ({"images": [MAPS[0]]}, "images.*waferMap"),
        ({"maps": [MAPS[0] * 3]}, "map 0.* 3"),
        ({"maps": [MAPS[0] * 128.0]}, "map 0.* 256"),
        ({"maps": [MAPS[0] * np.nan]}, "map 0.* nan"),
        ({"maps": [[[0, 1, 255]]]}, "map 0.* 1"),
        ({"maps": MAPS[0]}, "map 0.*2-D"),
        ({"maps": np.zeros((0, 3, 3))}, "maps"),
        ({"maps": [MAPS[0]], "labels": ["a", "b"]}, r"1.*\(2,\)"),
        ({"maps": [MAPS[0]], "labels": [[0, 1, 1]]}, r"\[0, 1, 1\]"),
        ({"pixels": np.ones(7), "shapes": [[2, 3]]}, "shapes.*7"),
    ],
)
def test_invalid_content_is_named(tmp_path, content, pattern):
    np.savez(tmp_path / "lot.npz", **content)
    with pytest.raises(InputError, match=f"lot.npz: .*{pattern}"):
        read_wafers(tmp_path / "lot.npz")


@pytest.mark.parametrize("name", ["lot.npz", "lot.pkl", "lot.pkl.xz", "lot.pkl.gz", "lot.zip"])
def test_missing_or_truncated_file_is_named(tmp_path, name):
    path = tmp_path / name
    with pytest.raises(InputError, match=name):
        read_wafers(path)
    if name.endswith("npz"):
        Wafers(MAPS, ["a", "b"]).save(path)
    else:
        pd.DataFrame({"waferMap": MAPS}).to_pickle(path)
    data = path.read_bytes()
    for length in range(0, len(data) // 2, 37):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=name):
            read_wafers(path)
