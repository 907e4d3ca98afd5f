"""The language: text to a checked tree, to an instruction table, to queries and subtasks."""
