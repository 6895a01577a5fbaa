"""One module a tab: layout and wiring only."""
