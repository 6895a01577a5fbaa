"""Every method at one budget."""
