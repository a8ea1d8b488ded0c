"""The one reading of a note, and the one way to take text out of it and put text in. Pure."""
