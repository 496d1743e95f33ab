"""Tables, and the schemas that describe them."""
