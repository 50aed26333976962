"""Type inference for columns, and the construction of X and y."""
