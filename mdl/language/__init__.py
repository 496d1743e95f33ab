"""Grammars, and the programs that they define: trees, text and meaning."""
