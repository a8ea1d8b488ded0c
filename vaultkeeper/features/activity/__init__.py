"""Whether an agent is alive, and whether it is used."""
