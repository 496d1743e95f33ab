"""Prefix-free codes: for constants, for programs, and the check of Kraft's inequality."""
