"""What a feature is, and how it is computed."""
