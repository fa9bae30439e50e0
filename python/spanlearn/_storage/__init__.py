"""How objects are pickled, and how those of earlier releases are brought up to date."""
