"""The Gradescope autograder: its zip, and its results file."""
