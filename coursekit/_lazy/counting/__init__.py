"""Engines that count the support and counterexamples of hypotheses."""
