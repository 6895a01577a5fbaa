"""One loop for every task; a run is a folder."""
