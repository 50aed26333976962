"""Landlock and seccomp confine each fork, with no namespace and no privilege."""
