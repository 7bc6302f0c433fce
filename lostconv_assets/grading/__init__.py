"""Grades a turn, and concludes a conversation from its grades."""
