"""The training loop: its state, its log, and runs on several processes."""
