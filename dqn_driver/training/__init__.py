"""From a configuration to a trained policy: the loop, validation, checkpoints and reports."""
