"""What each prompt costs, and what could go."""
