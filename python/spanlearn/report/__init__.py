"""The one-call study and its report."""
