"""From a snapshot to advice: the intents, the three strategies, and the rules they share."""
