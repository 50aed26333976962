"""The values in a wafer map."""

OFF_WAFER, GOOD, FAILED = 0, 1, 2
