"""Rules: programs that answer with a label, and are judged by their errors."""
