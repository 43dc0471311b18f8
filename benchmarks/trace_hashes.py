"""Prints hashes of fixed-seed games. A refactoring that changes no behaviour leaves the output identical.

    python benchmarks/trace_hashes.py [CAPTURE_DIRECTORY...]

Each hash covers the observations, action masks and actions at every decision, and the final state of every unit.
Records are hashed as bytes, so the hashes depend on the order and types of fields, but not on their names.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import load_policy
from broodmind_core.agent.state import DECISION_LOOPS
from maps.catalog import load_map
from match.opponents import create_policy_config, find_opponent
from sim.games import GameBatch
from sim.requests import RequestType

POLICIES = ("classic", "scripted", "full", "scripted_full")
OPPONENTS = (
    ("very_hard", "terran"),
    ("very_hard", "zerg"),
    ("very_hard", "protoss"),
    ("cannon_rush", None),
    ("twelve_pool", None),
    ("banshees", None),
)
GENERATED_MAPS = ("Estuary", "Hollow", "Generated7")
MAX_LOOPS = 16_000
ACTION_SEED = 0


def hash_game(policy, opponent, map_name, seed):
    """Play one game, and return its hash and its length in game loops."""
    games, digest, rng = GameBatch(1), hashlib.sha256(), np.random.default_rng([ACTION_SEED, seed])
    randomization = 0.1 * (seed % 2)
    players = create_policy_config(policy.action_set, randomization), opponent.create_player_config(seed, randomization)
    games.start(0, load_map(map_name), players, seed)
    game = games.get_game(0)
    while not game["over"] and game["loop"] < MAX_LOOPS:
        observations = games.observations[:, 0]
        action = int(policy.select_actions(observations, rng.random(1))[0])
        digest.update(games.observations[0, :1].view(np.uint8).tobytes() + action.to_bytes(2))
        games.send_request(RequestType.DECIDE, argument=action)
        games.send_request(RequestType.ADVANCE, argument=DECISION_LOOPS)
    digest.update(game["units"].view(np.uint8).tobytes())
    return digest.hexdigest()[:12], int(game["loop"])


def main(*capture_directories):
    map_names, total_digest = [*GENERATED_MAPS, *capture_directories], hashlib.sha256()
    for policy_index, policy_name in enumerate(POLICIES):
        policy = load_policy(policy_name)
        for opponent_index, (opponent_name, race) in enumerate(OPPONENTS):
            map_name = map_names[(policy_index + opponent_index) % len(map_names)]
            seed = len(OPPONENTS) * policy_index + opponent_index
            game_hash, loops = hash_game(policy, find_opponent(opponent_name, race), map_name, seed)
            total_digest.update(game_hash.encode())
            print(f"{game_hash} {policy_name:13} {opponent_name:11} {race or '':7} {loops:5} {Path(map_name).name}")
    print(f"{total_digest.hexdigest()[:12]} total")


if __name__ == "__main__":
    main(*sys.argv[1:])
