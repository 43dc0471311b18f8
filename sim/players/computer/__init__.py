"""The computer opponents: each follows a plan, and uses the agent for workers, placement and squads."""
