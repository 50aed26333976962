"""Run notebook cells in an untrusted kernel process."""
