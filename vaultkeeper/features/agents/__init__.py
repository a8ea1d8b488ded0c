"""Finding agents, and following their files."""
