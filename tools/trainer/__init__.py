"""Trains the built-in punctuation model. docs/punctuation.md has the recipe."""
