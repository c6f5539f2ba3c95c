"""The embedded index: Whoosh segments on disk, searched through arrays made from them."""
