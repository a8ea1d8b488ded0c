"""The pass and the turn, which join the features to a vault, and the renderings of a report."""
