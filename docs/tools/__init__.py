"""Scripts that check the docstrings and keep the tutorial up to date."""
