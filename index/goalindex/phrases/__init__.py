"""Phrases from titles and headings, which suggest and complete before anyone has clicked."""
