"""From forecasts to a decision: bets, their returns, and the correction for many trials."""
