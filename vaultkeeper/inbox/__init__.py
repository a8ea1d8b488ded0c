"""The status note, its boxes, and what the owner answers."""
