"""The ways to ripen a fruit."""
