"""From the log to a snapshot: the click graph, intents, and look-ups for a request."""
