"""Scorecards: programs whose points give each label a chance, and are judged by log loss."""
