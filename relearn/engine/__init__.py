"""Storing a knowledge base and proving things from it."""
