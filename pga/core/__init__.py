"""What every other package shares: names, errors, files, random streams and protocols."""
