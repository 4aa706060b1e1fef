"""Findings as text, as CSV tables and as a page."""
