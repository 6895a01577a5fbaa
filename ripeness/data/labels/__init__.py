"""Box labels as the labelling tools save them, and the splits that they declare."""
