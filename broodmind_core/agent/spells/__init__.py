"""Casting area spells at the point that a small network selects."""
