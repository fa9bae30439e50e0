"""Splitters that purge overlapping labels."""
