"""Judging models: cross-validation, choice of settings, campaigns, charts and the report."""
