"""Retiring the rules that only propped up an old model."""
