"""Loading and checking sharded instructions."""
