"""Aleph's names for the scores of a clause. Apart, so that listing settings needs no terms."""

SCORES = ("coverage", "compression", "accuracy", "laplace", "mestimate", "wracc", "posonly")
