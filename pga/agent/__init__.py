"""A trained agent, and what is done with one: executing, evaluating and instructing it."""
