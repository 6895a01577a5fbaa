"""Filling a data set's short classes with synthetic fruit."""
