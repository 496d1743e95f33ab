"""A search's result, checked and ready for use. `files/` stores it, and `text/` words it."""
