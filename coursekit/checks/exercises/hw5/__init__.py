"""Homework 5: Tab2Img, and whether its layout helps."""

from functools import partial

from coursekit.checks import Exercise

declare_exercise = partial(Exercise, forbid=["coursekit.tab2img", "tab2img"])
