"""Errors, atomic files, output locks, name matching, TOML loading and record types."""
