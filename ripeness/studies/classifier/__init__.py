"""Whether generated images make a stage classifier better."""
