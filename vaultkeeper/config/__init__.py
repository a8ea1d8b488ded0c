"""The config: its schema, its settings, edits of it, the loaders and trust."""
