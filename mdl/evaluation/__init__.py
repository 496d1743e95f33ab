"""How a program does on a table: counts, metrics, cut-offs and bounds."""
