"""The second look at an apple: small heads on the seeing stage's frozen features."""
