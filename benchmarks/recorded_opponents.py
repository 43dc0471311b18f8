"""Turns each recorded `very_hard` game into an opponent file, and measures a policy against them.

    python benchmarks/recorded_opponents.py REPLAY_TABLES CAPTURES_DIRECTORY [POLICY [GAMES]]

A file repeats the built-in AI's production and timing, except for unsupported units. Games under 360 s are excluded.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bot.policy import load_policy
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND
from broodmind_core.utils.names import find_name
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from maps.catalog import expand_maps
from match.opponents import find_opponent
from sim.calibration.replay_tables import ReplayTables
from sim.players.plans.build_order import ABILITY_BY_PRODUCT

MIN_DURATION, MAX_DURATION, ARMY_TRAVEL, WORKER_TRAVEL, ATTACK_INTERVAL = 360, 900, 40, 4, 120  # seconds


def extract_build_order(production):
    """Yield build order items. The tables hold a structure's start time, and any other item's completion time."""
    for row in production[production.t_s <= MAX_DURATION].itertuples():
        if name := find_name(row.type, ABILITY_BY_PRODUCT):
            ability = ABILITIES[ABILITY_BY_PRODUCT[name]]
            lead_seconds = WORKER_TRAVEL if row.kind == "structure" else ability.loops / LOOPS_PER_SECOND
            yield [max(round(row.t_s - lead_seconds), 0), name, -(-row.count // max(ability.count, 1))]


def write_opponents(recorded, directory):
    games, production = recorded.games, recorded.get_table("ai_production")
    games = games[(games.level == LEVELS["very_hard"]) & (games.observed_s >= MIN_DURATION)]
    for game in games.fillna({"attack_s": games.attack_s.median()}).itertuples():
        build = list(extract_build_order(production[production.game == game.game]))
        keys = {
            "race": game.race,
            "attack_at": [game.attack_s - ARMY_TRAVEL],
            "attack_every": ATTACK_INTERVAL,
            "build": build,
        }
        (path := directory / f"{game.game}.toml").write_text(
            "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        )
        yield find_opponent(str(path))


def main(tables, captures, policy="full", games=1000):
    with tempfile.TemporaryDirectory() as directory:
        opponents = list(write_opponents(ReplayTables(Path(tables)), Path(directory)))
    result = evaluate(load_policy(policy), MatchupDistribution(opponents, expand_maps([captures])), int(games), 2027)
    for (name,), part in ({(f"{len(opponents)} files",): result} | result.group_by("race")).items():
        print(f"{name}: {part.win_rate:.1%} of {len(part.game_results)} {part.summary()['interval']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
