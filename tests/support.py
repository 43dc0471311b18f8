"""Shared test helpers: reference data paths, a simulator harness, a protocol client, and command-line runners."""

import asyncio
import contextlib
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from s2clientprotocol import sc2api_pb2 as api

from broodmind_core.gamedata.abilities import ABILITY_BY_ID
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE, UNIT_TYPE_NAMES, UPGRADE, ZERG
from maps.catalog import load_map
from maps.terrain import Terrain
from sim.engine.results import ActionResult
from sim.engine.state import MAX_UNITS
from sim.games import GameBatch, PlayerConfig
from sim.requests import RequestType
from sim.server.connection import Connection
from sim.server.session import GameSession

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not at ../shared")
CAPTURES = sorted(str(path.parent) for path in SHARED.glob("game/captures/*/game_info.pb.xz"))
FLAT_TERRAIN = Terrain.flat("Flat", 64)


def read_shared_rows(name):
    with (SHARED / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class SimHarness:
    """One simulated game. Units are returned as NumPy views, so their fields stay current."""

    def __init__(self, terrain=FLAT_TERRAIN, tick=1, seed=0, races=None, players=None):
        self.games = GameBatch(1)
        self.game = self.games.get_game(0)
        if races or players:
            self.games.start(0, terrain, players or [PlayerConfig(race=race) for race in races], seed, tick)
        else:
            self.games.clear(0, terrain, seed, tick)
        self.players = self.game["players"]

    @classmethod
    def melee(cls, race=ZERG, rich=True, **options):
        harness = cls(load_map("Estuary"), races=(race, race), **options)
        if rich:
            harness.players["minerals"] = harness.players["gas"] = 9000
        return harness

    def spawn(self, name, x, y, owner=0):
        handle = self.games.send_request(RequestType.SPAWN, owner=owner, argument=UNIT_TYPE[name], x=x, y=y)["unit"]
        return self.game["units"][handle % MAX_UNITS]

    def order(self, unit, ability, target=None, queued=False):
        index = ABILITY[ability] if ability in ABILITY else ABILITY_BY_ID[ability]
        target_fields = {"target_type": TargetType.NONE}
        if isinstance(target, tuple):
            target_fields = {"target_type": TargetType.POINT, "x": target[0], "y": target[1]}
        elif target is not None:
            target_fields = {"target_type": TargetType.UNIT, "target": target["handle"]}
        fields = {"owner": unit["owner"], "unit": unit["handle"], "argument": index, "queued": queued}
        return self.games.send_request(RequestType.COMMAND, **fields, **target_fields)["result"]

    def research(self, name, owner=0):
        self.games.send_request(RequestType.UPGRADE, owner=owner, argument=UPGRADE[name])

    def kill(self, unit):
        self.games.send_request(RequestType.KILL, unit=unit["handle"])

    def run(self, loops):
        self.games.send_request(RequestType.ADVANCE, argument=loops)

    def wait_until(self, condition, max_loops=4000):
        """Run until `condition` holds, and return the number of loops that took."""
        for loops in range(max_loops):
            if condition():
                return loops
            self.run(1)
        raise AssertionError(f"The condition did not hold within {max_loops} loops.")

    def get_units(self, name=None, owner=0):
        units = self.game["units"][: self.game["slots_used"]]
        is_selected = (
            (units["hp"] > 0)
            & (units["owner"] == owner)
            & (units["unit_type"] == UNIT_TYPE.get(name, units["unit_type"]))
        )
        return [units[slot] for slot in np.flatnonzero(is_selected)]

    def count_units(self, name, owner=0):
        return sum(unit["build_progress"] == 1 for unit in self.get_units(name, owner))

    def find_build_position(self, name, near):
        for dx, dy in sorted(np.ndindex(21, 21), key=lambda offset: np.hypot(offset[0] - 10, offset[1] - 10)):
            x, y = float(near["x"] + dx - 10), float(near["y"] + dy - 10)
            if (
                self.games.send_request(RequestType.QUERY_PLACEMENT, argument=UNIT_TYPE[name], x=x, y=y)["result"]
                == ActionResult.SUCCESS
            ):
                return x, y
        raise AssertionError(f"There is no build position for a {name}.")


def get_type_name(unit):
    return UNIT_TYPE_NAMES[unit["unit_type"]]


class ProtocolClient:
    """Sends protocol requests directly to a `Connection`, without a socket."""

    def __init__(self, map_name="Estuary", session_factory=None):
        self.connection = Connection(session_factory or (lambda setup: GameSession(load_map(map_name), setup)))
        self.runner = asyncio.Runner()

    def send(self, message):
        return api.Response.FromString(self.runner.run(self.connection.respond(message)))

    def __call__(self, **request):
        return self.send(api.Request(**request).SerializeToString())

    def start(self, race="Zerg", enemy="Terran", options=None, **settings):
        players = [{"type": "Participant"}, {"type": "Computer", "race": enemy, "difficulty": "VeryEasy"}]
        self(create_game={"player_setup": players, "random_seed": 1, **settings})
        self(join_game={"race": race, "options": {"raw": True, "show_cloaked": True, **(options or {})}})
        return self

    def observe(self):
        return self(observation={}).observation

    def get_units(self, name=None, alliance=1):
        from broodmind_core.gamedata.unit_types import UNIT_TYPES

        raw_units = self.observe().observation.raw_data.units
        return [
            unit
            for unit in raw_units
            if unit.alliance == alliance and (not name or unit.unit_type == UNIT_TYPES[UNIT_TYPE[name]].id)
        ]

    def command(self, unit, ability, **target):
        command = {"ability_id": ability, "unit_tags": [unit.tag], **target}
        return self(action={"actions": [{"action_raw": {"unit_command": command}}]}).action.result[0]

    def create(self, type_id, x, y, owner=1, quantity=1):
        unit = {"unit_type": type_id, "owner": owner, "pos": {"x": x, "y": y}, "quantity": quantity}
        return self(debug={"debug": [{"create_unit": unit}]})


def build_command_line(*arguments):
    return [sys.executable, str(ROOT / "run.py"), *map(str, arguments)]


def build_environment(**settings):
    return {name: value for name, value in os.environ.items() if name != "SC2PATH"} | {
        name: str(value) for name, value in settings.items()
    }


def find_game_processes(parent):
    children = psutil.Process(parent.pid).children(recursive=True)
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE and "-port" in child.cmdline()]


def run_broodmind(*arguments, cwd=None, **settings):
    return subprocess.run(
        build_command_line(*arguments), capture_output=True, text=True, cwd=cwd, env=build_environment(**settings)
    )


def run_broodmind_json(*arguments, **settings):
    process = run_broodmind(*arguments, "--json", **settings)
    assert process.returncode == 0, process.stderr
    return [json.loads(line) for line in process.stdout.splitlines()]


def play_bot_game(bot, opponent="very_easy", race="terran", map_name="Estuary", seed=1, longest=80640):
    from match.backends import select_backend
    from match.opponents import find_opponent
    from match.play import play_game

    async def play():
        backend = select_backend("sim", map_name)
        async with backend.open() as controller:
            return await play_game(controller, backend, bot, find_opponent(opponent, race), seed, longest)

    return asyncio.run(play())


@contextlib.contextmanager
def raises_user_error(*words):
    """Assert that the block raises a `UserError` whose message contains each of `words`."""
    from broodmind_core.utils.errors import UserError

    with pytest.raises(UserError) as caught:
        yield
    for word in words:
        assert str(word) in str(caught.value)
