"""The Ripen tab."""
