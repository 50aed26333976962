"""Argument parsing that all commands share."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand


class StrictCommand(TyperCommand):
    """Rejects a repeated single-value option, of which Typer would use only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, parameters = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(parameters).items():
            if count > 1 and not parameter.multiple and not getattr(parameter, "is_flag", False):
                raise typer.BadParameter("give it only once.", ctx, param_hint=parameter.opts[0])
        return super().parse_args(ctx, args)
