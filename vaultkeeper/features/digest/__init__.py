"""The layers that other jobs write for an agent, such as a weekly digest."""
