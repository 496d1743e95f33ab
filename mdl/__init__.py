"""Find the shortest program that explains a table."""
