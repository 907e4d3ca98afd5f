"""Measures this project beside its peers, in one run: `make bench OUT=FILE`."""
