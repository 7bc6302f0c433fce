"""Plays a plan through a provider's batch service, a wave a turn."""
