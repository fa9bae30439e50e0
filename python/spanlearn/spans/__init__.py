"""The spans of labels, and how they overlap."""
