"""Helpers that need no course."""
