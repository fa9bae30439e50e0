"""Labels from prices."""
