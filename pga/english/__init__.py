"""From English to programs, by a grammar or a language model, and what the agent was taught."""
