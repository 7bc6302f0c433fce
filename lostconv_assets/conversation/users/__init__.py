"""Who says the user's turns."""
