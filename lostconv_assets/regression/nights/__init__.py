"""One night: which models are due, their samples, the history and the webhook."""
