name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow user namespaces, to test bubblewrap too
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the browser
        # Ubuntu's chromium package is a snap. The runner has Chrome.
        run: command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
      - run: bash .ci/run
        env:
          # The reference data is not part of the repository.
          SKIP_REFERENCE_DATA: "1"

  # The runners as they come: no system package, no sysctl and no privilege.
  landlock:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install --editable ".[dev]"
      - run: coursekit doctor
      - run: pytest tests/grading/execution tests/grading/gradescope/test_results.py
        env:
          SKIP_UNAVAILABLE_SANDBOXES: "1"

  docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag coursekit .
      - run: docker run --rm --cap-drop ALL coursekit doctor
