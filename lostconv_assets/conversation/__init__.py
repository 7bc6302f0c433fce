"""A conversation that can be stepped, and the settings, users and remedies that shape it. No I/O."""
