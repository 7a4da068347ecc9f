"""Describing, starting and supervising the graph of nodes."""
