"""The crawler. Start at `crawler.py`. Nothing is imported here, so that `settings` loads fast."""
