"""An agent's context: what is sent, and what is not."""
