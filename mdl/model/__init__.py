"""What a search leaves behind: a program, its record on the rows, and its file."""
