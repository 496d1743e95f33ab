"""Tables larger than memory: a search on a sample, and counts over all rows, batch by batch."""
