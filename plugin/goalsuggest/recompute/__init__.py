"""From the log to a snapshot: read what is new, fold it into the ledger, tally, publish."""
