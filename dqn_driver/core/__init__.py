"""Settings, stored formats and errors."""
