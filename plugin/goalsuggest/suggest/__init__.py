"""From a snapshot to advice: the three strategies, completions, and the rules they share."""
