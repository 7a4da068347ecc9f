"""Policy files, and acting on them without torch."""
