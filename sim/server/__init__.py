"""StarCraft II's websocket protocol, served from the engine."""
