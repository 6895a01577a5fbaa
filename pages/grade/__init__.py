"""The Grade tab."""
