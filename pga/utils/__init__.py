"""Plumbing that has nothing to do with RL or with programs."""
