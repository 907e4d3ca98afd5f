"""Suites of episodes, running an agent on them, and reporting what came out."""
