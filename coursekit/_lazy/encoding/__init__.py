"""From a user's table to encoded rows."""
