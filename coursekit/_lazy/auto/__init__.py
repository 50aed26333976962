"""The `auto` rule."""
