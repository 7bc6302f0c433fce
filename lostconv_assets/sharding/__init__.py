"""From single-turn questions to shards that are checked, verified and reviewed."""
