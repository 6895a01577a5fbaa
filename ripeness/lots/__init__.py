"""A lot: many photos of fruit, summed up in one report."""
