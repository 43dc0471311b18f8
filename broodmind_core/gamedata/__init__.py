"""Unit, ability, upgrade and effect tables at patch 5.0.14, and the rules of terrain."""
