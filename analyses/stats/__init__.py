"""What the records say: leaderboards, ranks, correlations and the recommendation."""
