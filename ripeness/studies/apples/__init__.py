"""The apple paper's four tables, and whether generated apples help."""
