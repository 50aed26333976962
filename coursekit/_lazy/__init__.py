"""The lazy classifier that `fca` and `patterns` share.

`encoding` turns a table into rows. A voter turns rows into votes: `plain` on the counts of an
engine in `counting`, or `auto`. `classifier` joins them behind the scikit-learn interface.
`comparison` cross-validates it beside the tree models of `baselines`.
"""
