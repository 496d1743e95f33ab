"""Expressions by length, of which only the shortest with each behaviour is kept."""
