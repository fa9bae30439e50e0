//! From bets to positions and returns.
