"""Each kernel again, in plain NumPy, from its formula."""
