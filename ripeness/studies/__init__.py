"""Runs made of other runs, and what they found."""
