"""Prolog terms and their syntax."""
