"""Clears what blocks a subtask. It knows of a world only what the vocabulary declares."""
