"""Builds the training sets of the shipped apple models from the public ones."""
