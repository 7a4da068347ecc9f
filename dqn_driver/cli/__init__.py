"""The dqn-driver command."""
