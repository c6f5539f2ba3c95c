"""What a recompute publishes and a request reads: the click graph, intents and look-ups."""
