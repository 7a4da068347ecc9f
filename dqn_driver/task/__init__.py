"""The driving task: cars, roads, rewards, endings and the safety gate."""
