"""Conversation logs in the authors' format."""
