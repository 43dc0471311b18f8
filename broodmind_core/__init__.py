"""Game data and the agent: the code that the simulator and the bot share."""
