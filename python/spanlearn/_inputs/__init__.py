"""Reads and checks what users pass, in whatever form they hold it."""
