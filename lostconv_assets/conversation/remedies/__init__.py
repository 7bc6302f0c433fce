"""Remedies: small wrappers that change what the assistant is sent in a multi-turn conversation."""
