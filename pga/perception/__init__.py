"""Answering queries from the observation."""
