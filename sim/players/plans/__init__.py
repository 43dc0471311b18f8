"""Sources of a computer player's plan: a level fitted to recorded games, or an opponent file."""
