"""Builds a scenario's `.SC2Map` from pysc2's DefeatRoaches, by replacing its pathing layer and its script."""

import importlib.util
import io
import struct
from pathlib import Path

import mpyq
import numpy as np

from maps.mpq import build_archive
from maps.scenario import Scenario

SCENARIO_MEMBER = "Broodmind.json"  # the scenario itself, so that the simulator can load the built map
MAP_DIRECTORY = "Broodmind"  # a subdirectory of the game's Maps directory
NO_PATHING = 255


def get_map_name(scenario_name: str) -> str:
    return f"Broodmind_{scenario_name}"


def _find_template() -> Path:
    if not (package := importlib.util.find_spec("pysc2_evolved")) or not package.origin:
        raise ModuleNotFoundError(name="pysc2_evolved")
    return Path(package.origin).parent / "maps" / "mini_games" / "DefeatRoaches.SC2Map"


def read_members(content: bytes) -> dict[str, bytes]:
    source = mpyq.MPQArchive(io.BytesIO(content))
    return {name.decode(): source.read_file(name) or b"" for name in source.files}


def build_map(scenario: Scenario) -> bytes:
    pathing = np.where(scenario.terrain.walkable, 0, NO_PATHING).astype(np.uint8)
    replacements = {
        "CellAttribute_Pnp": struct.pack("<I", 8 * pathing.size) + pathing.tobytes(),
        "MapScript.galaxy": Path(__file__).with_name("script.galaxy").read_bytes(),
        SCENARIO_MEMBER: scenario.model_dump_json().encode(),
    }
    return build_archive(read_members(_find_template().read_bytes()) | replacements)
