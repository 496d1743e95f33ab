"""From what a user hands over to rows, also where that takes a condition of the language."""
