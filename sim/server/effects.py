"""Writes the effects in a client's vision."""

from typing import Any

import numpy as np
from s2clientprotocol import raw_pb2

from broodmind_core.gamedata.effects import EFFECTS
from sim.engine.state import GRID_SIZE
from sim.players.fog import VISIBLE
from sim.server.encoding.units import NEUTRAL_PLAYER
from sim.server.tags import EFFECT_TAG


def write_effects(raw: Any, game: Any, client: int, fog: np.ndarray) -> None:
    """Add them to the `ObservationRaw` of the player `client`. A Force Field or a KD8 Charge is a neutral unit."""
    for effect in game["effects"][: game["effect_count"]]:
        data, owner, x, y = EFFECTS[effect["effect_type"]], int(effect["owner"]), effect["x"], effect["y"]
        if owner != client and fog[int(y) * GRID_SIZE + int(x)] != VISIBLE:
            continue
        if data.unit_type_id:
            unit = raw.units.add(tag=EFFECT_TAG | int(effect["serial"]), unit_type=data.unit_type_id)
            unit.display_type, unit.alliance, unit.owner = raw_pb2.Visible, raw_pb2.Neutral, NEUTRAL_PLAYER
            unit.pos.x, unit.pos.y, unit.radius, unit.build_progress = x, y, effect["radius"], 1
            unit.cloak = raw_pb2.NotCloaked
        elif data.effect_id:
            message = raw.effects.add(effect_id=data.effect_id, owner=owner + 1, radius=effect["radius"])
            message.alliance = raw_pb2.Self if owner == client else raw_pb2.Enemy
            message.pos.add(x=x, y=y)
