"""Build what students install."""
