"""Online learning, and its honest evaluation."""
