"""Tasks, examples and the language that rules are written in."""
