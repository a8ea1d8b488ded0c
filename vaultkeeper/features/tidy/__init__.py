"""Proposals that bring durable text back under its budget."""
