"""The driving task: roads, reward, endings and the skill."""
