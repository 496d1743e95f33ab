"""Counting all programs by their behaviour, where the bank keeps only the shortest of each."""
