"""The built-in Neighborhood simulator."""
