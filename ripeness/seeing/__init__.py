"""Find, outline and name each fruit in a photo."""
