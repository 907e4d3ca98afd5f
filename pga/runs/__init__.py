"""What a run stores: its settings, identity, directory, checkpoints and event files."""
