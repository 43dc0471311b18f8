"""Squads: their members, their goals, and the movement and micro of each unit."""
