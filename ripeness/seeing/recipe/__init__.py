"""Builds the shipped matte's training set from public photos. Its outlines are model-labelled."""
