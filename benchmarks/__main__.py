"""Run every benchmark, or the named ones: ``python -m benchmarks [typology vdbc ...]``."""

import compileall
import os
import subprocess
import sys
from pathlib import Path

BENCHMARKS_DIRECTORY = Path(__file__).parent


def main() -> None:
    available_names = sorted(
        path.stem.removeprefix("bench_") for path in BENCHMARKS_DIRECTORY.glob("bench_*.py")
    )
    names = sys.argv[1:] or available_names
    if unknown := set(names) - set(available_names):
        sys.exit(
            f"Unknown benchmark {', '.join(unknown)}: choose from {', '.join(available_names)}."
        )
    # Without bytecode, every new process would spend its first second compiling.
    compileall.compile_dir(BENCHMARKS_DIRECTORY.parent / "coursekit", quiet=1)
    os.environ["TQDM_DISABLE"] = "1"  # progress bars would bury the figures
    failed_names = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.bench_{name}"]).returncode:
            failed_names.append(name)
    if failed_names:
        sys.exit(f"Failed: {', '.join(failed_names)}")


main()
