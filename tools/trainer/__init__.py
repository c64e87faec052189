"""Trains punctuation models for rlxrwkv. docs/training.md is the manual."""


class TrainerError(Exception):
    """A fault in the user's files or options. Its message says what to do."""
