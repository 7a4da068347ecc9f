"""Policy files, observations, and acting on them without torch."""
