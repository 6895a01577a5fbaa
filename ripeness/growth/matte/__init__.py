"""Where the fruit is."""
