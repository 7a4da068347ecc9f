"""Recorded driving: other programs' logs, and learning to copy their driver."""
