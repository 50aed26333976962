"""Compute totals, late penalties and final marks."""
