"""A course's paths, settings and students."""
