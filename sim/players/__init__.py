"""Players inside the engine: the adapter for a policy's agent, and the computer opponents."""
