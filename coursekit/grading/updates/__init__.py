"""Bring newer versions of files into a directory in which someone has edited the older ones."""
