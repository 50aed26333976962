"""The model of an assignment, built from its source notebooks."""
