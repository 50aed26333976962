"""Render the feedback page, the marking page and the class report as HTML."""
