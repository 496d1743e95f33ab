"""The search for short programs that make few errors."""
