"""Helpers that all packages share. This module imports nothing, so that commands start quickly."""
