"""Finding moved text again."""
