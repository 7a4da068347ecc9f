"""The tools that talk to a running graph."""
