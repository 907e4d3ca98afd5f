"""Programs meet worlds: the judge, the agent loop, training tasks and traces."""
