"""nbgrader's gradebook, read and written in plain SQL.

nbgrader's own API takes a second to import and commits on every call. The tables are its own,
so formgrader and ``nbgrader export`` see the same marks.
"""
