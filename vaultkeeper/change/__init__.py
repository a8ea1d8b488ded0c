"""The one way to change a vault, and to take a change back."""
