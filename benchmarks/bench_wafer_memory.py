"""Time and working memory of all wafer features on 80,000 and 800,000 maps."""

from benchmarks.harness import SHARED_DIRECTORY, measure_new_process, print_figure
from coursekit.wafer import WaferFeatures

# The list repeats references to the real maps, so only the extractor's memory is measured.
CODE = """
from coursekit import datasets, wafer
maps = datasets.read_wafers({path!r}).maps
wafer.WaferFeatures().fit_transform((maps * 106)[:{n}])
"""


def main():
    path = str(SHARED_DIRECTORY / "data/wafer/wm811k_subset.npz")
    feature_count = len(WaferFeatures().get_feature_names_out())
    _, baseline_memory = measure_new_process(CODE.format(path=path, n=1))
    for map_count in (80_000, 800_000):
        seconds, peak = measure_new_process(CODE.format(path=path, n=map_count))
        result_memory = map_count * feature_count * 8 / 2**20
        print_figure(f"{map_count:,} maps, all groups", seconds, "s")
        print_figure(
            f"{map_count:,} maps, beyond the result's {result_memory:,.0f} MB",
            peak - baseline_memory - result_memory,
            "MB",
        )


if __name__ == "__main__":
    main()
