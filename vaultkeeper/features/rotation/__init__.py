"""Markers, and moving a log's oldest entries to the archive."""
