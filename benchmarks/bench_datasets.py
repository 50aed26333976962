"""Reading tables, against liac-arff, SciPy and pandas. Each reader must give the same DataFrame."""

import tempfile
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import scipy.io.arff

from benchmarks.harness import (
    SHARED_DIRECTORY,
    measure_best_time,
    measure_new_process,
    print_figure,
    print_ratio,
)
from coursekit import datasets


def read_with_liac(path):
    with open(path, encoding="utf-8") as file:
        parsed = arff.load(file)
    types = {
        name: pd.CategoricalDtype(kind) if isinstance(kind, list) else float
        for name, kind in parsed["attributes"]
    }
    return pd.DataFrame(parsed["data"], columns=list(types)).astype(types)


def read_with_scipy(path):
    rows, meta = scipy.io.arff.loadarff(path)
    frame = pd.DataFrame(rows)
    for name in meta.names():
        kind, values = meta[name]
        if kind == "nominal":
            text = frame[name].str.decode("utf-8").replace("?", None)
            frame[name] = pd.Categorical(text, values)
    return frame


def read_with_pandas(path, **options):
    read = pd.read_excel if path.suffix == ".xlsx" else pd.read_csv
    frame = read(path, na_values="?", **options)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def generate_table(row_count, numeric_count, text_count, levels=5, missing_rate=0.0):
    rng = np.random.default_rng(0)
    columns = {f"n{j}": rng.normal(50, 20, row_count).round(2) for j in range(numeric_count)}
    names = [f"level_{i}" for i in range(levels)]
    columns |= {f"w{j}": rng.choice(names, row_count) for j in range(text_count)}
    frame = pd.DataFrame(columns).mask(rng.random((row_count, len(columns))) < missing_rate)
    return pd.concat([frame, pd.Series(rng.choice(["yes", "no"], row_count), name="class")], axis=1)


def write_arff(frame, path):
    lines = ["@relation generated"]
    for name, column in frame.items():
        numeric = column.dtype == float
        kind = "numeric" if numeric else "{" + ",".join(sorted(column.dropna().unique())) + "}"
        lines.append(f"@attribute {name} {kind}")
    rows = frame.to_csv(header=False, index=False, na_rep="?", lineterminator="\n")
    path.write_text("\n".join([*lines, "@data", rows]), encoding="utf-8")


def compare_readers(name, path, peers):
    """Time read_table against the fastest of the peers."""
    table = datasets.read_table(path, warn=False)
    actual = pd.concat([table.X, table.y], axis=1)
    times = {}
    for peer, read in peers.items():
        expected = read(path).set_axis(actual.columns, axis=1)
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False, check_categorical=False)
        times[peer] = measure_best_time(lambda read=read: read(path), repeat=9, budget_seconds=0.5)
    peer = min(times, key=times.get)
    elapsed = measure_best_time(
        lambda: datasets.read_table(path, warn=False), repeat=9, budget_seconds=0.5
    )
    print_ratio(f"{name}, against {peer}", elapsed, times[peer], target=2)


def main():
    arff_readers = {"liac-arff": read_with_liac, "SciPy": read_with_scipy}
    data = SHARED_DIRECTORY / "data"
    compare_readers(
        "ARFF, haberman", data / "typology/haberman.arff", {"liac-arff": read_with_liac}
    )
    compare_readers(
        "ARFF, credit-g", data / "typology/credit-g.arff", {"liac-arff": read_with_liac}
    )
    compare_readers("ARFF, mushroom", data / "fca/mushroom.arff", {"liac-arff": read_with_liac})
    compare_readers(
        "ARFF, sparse", data / "formats/mulan_medical-train.arff", {"liac-arff": read_with_liac}
    )
    dt_readers = {"pandas": lambda path: read_with_pandas(path, sep=" ", header=None, skiprows=1)}
    compare_readers(".dt, shuttle", data / "vdbc/shuttle.dt", dt_readers)

    tables = {
        "300 by 5": generate_table(300, 4, 1),
        "5,000 by 20": generate_table(5_000, 10, 10),
        "50,000 by 20": generate_table(50_000, 10, 10),
        "200 by 3,000": generate_table(200, 3_000, 0),
        "20,000 by 10, 2,000 categories": generate_table(20_000, 5, 5, levels=2_000),
        "20,000 by 20, 40% missing": generate_table(20_000, 10, 10, missing_rate=0.4),
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table")
        for name, frame in tables.items():
            write_arff(frame, path.with_suffix(".arff"))
            compare_readers(f"ARFF, {name}", path.with_suffix(".arff"), arff_readers)
            frame.to_csv(path.with_suffix(".csv"), index=False)
            types = dict.fromkeys(frame.select_dtypes(exclude="number"), "category")
            peers = {
                "pandas": read_with_pandas,
                "pandas, told the types": partial(pd.read_csv, dtype=types),
            }
            compare_readers(f"CSV, {name}", path.with_suffix(".csv"), peers)
        tables["5,000 by 20"].to_excel(path.with_suffix(".xlsx"), index=False)
        for engine in ("openpyxl", "calamine"):
            peer = {
                f"pandas with {engine}": lambda p, engine=engine: read_with_pandas(p, engine=engine)
            }
            compare_readers("xlsx, 5,000 by 20", path.with_suffix(".xlsx"), peer)

        our_code = "from coursekit import datasets; datasets.read_table({!r})"
        peer_code = "import pandas; pandas.read_csv({!r})"
        for name, frame in (
            ("300 by 5", tables["300 by 5"]),
            ("500,000 by 20", generate_table(500_000, 10, 10)),
        ):
            file = str(path.with_suffix(".csv"))
            frame.to_csv(file, index=False)
            (seconds, peak), (peer_seconds, peer_peak) = (
                min(measure_new_process(code.format(file)) for _ in range(2))
                for code in (our_code, peer_code)
            )
            print_ratio(f"CSV, {name}, in a new process, against pandas", seconds, peer_seconds)
            print_figure("  peak memory", peak, f"MB (pandas: {peer_peak:.0f} MB)")


if __name__ == "__main__":
    main()
