"""What only a Zerg player does: Queens, creep, Overlords, action overrides and the scripted policies."""
