"""Spaces of rules and the algorithms that search them."""
