"""The score of one client."""

from collections import deque
from typing import Any

import numpy as np
from s2clientprotocol import score_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND
from broodmind_core.gamedata.unit_types import UNIT_TYPES, UnitTypeData
from sim.server.session import GameSession

INCOME_WINDOW = 224  # loops
_CATEGORIES = ("army", "economy", "technology")


def _get_category(type_data: UnitTypeData) -> str:
    if type_data.flags & (flags.HARVESTER | flags.TOWNHALL | flags.GAS_BUILDING) or type_data.supply_provided:
        return "economy"
    return "technology" if type_data.flags & flags.STRUCTURE else "army"


_COSTS = np.array(  # by resource, category and unit type
    [
        [[getattr(data, resource) * (_get_category(data) == name) for data in UNIT_TYPES] for name in _CATEGORIES]
        for resource in ("minerals", "gas")
    ]
)


def _build_loss_details(own_losses: np.ndarray, enemy_losses: np.ndarray) -> Any:
    """A `ScoreDetails` with the cost of the units that each player has lost."""
    fields = {}
    for prefix, losses in (("lost", own_losses), ("killed", enemy_losses)):
        for resource, totals in zip(("minerals", "vespene"), (_COSTS @ losses).tolist(), strict=True):
            fields[f"{prefix}_{resource}"] = dict(zip(_CATEGORIES, totals, strict=True))
    return score_pb2.ScoreDetails(**fields)


class ScoreKeeper:
    def __init__(self, session: GameSession, owner: int) -> None:
        self.session, self.player = session, session.game["players"][owner]
        self.owner, self.losses = owner, session.game["players"]["losses"]
        self.loss_details: tuple[bytes, Any] = b"", None  # the last `losses`, and their `ScoreDetails`
        self.income_history: deque[tuple[int, float, float]] = deque([(0, 0.0, 0.0)])

    def _write_collection_rates(self, details: Any) -> None:
        loop = self.session.loop
        self.income_history.append((loop, details.collected_minerals, details.collected_vespene))
        while loop - self.income_history[1][0] >= INCOME_WINDOW:
            self.income_history.popleft()
        start_loop, minerals, gas = self.income_history[0]
        per_minute = 60 * LOOPS_PER_SECOND / max(loop - start_loop, INCOME_WINDOW)
        details.collection_rate_minerals = (details.collected_minerals - minerals) * per_minute
        details.collection_rate_vespene = (details.collected_vespene - gas) * per_minute

    def _write_losses(self, details: Any) -> None:
        if (key := self.losses.tobytes()) != self.loss_details[0]:
            self.loss_details = key, _build_loss_details(self.losses[self.owner], self.losses[1 - self.owner])
        details.MergeFrom(self.loss_details[1])

    def write(self, score: Any) -> None:
        player, counts, details = self.player, self.player["counts"], score.score_details
        bank = int(player["minerals"]) + int(player["gas"])
        score.score_type = score_pb2.Score.Melee
        score.score = bank + int(counts["unit_value"] + counts["structure_value"])
        if self.session.score is not None:
            score.score_type, score.score = score_pb2.Score.Curriculum, self.session.score
        details.total_value_units, details.total_value_structures = counts["unit_value"], counts["structure_value"]
        details.killed_value_units = player["killed_unit_value"]
        details.killed_value_structures = player["killed_structure_value"]
        details.spent_minerals, details.spent_vespene = player["spent_minerals"], player["spent_gas"]
        details.collected_minerals, details.collected_vespene = player["collected_minerals"], player["collected_gas"]
        details.food_used.army = army_supply = counts["army_supply"]
        details.food_used.economy = counts["supply_used"] - army_supply
        self._write_collection_rates(details)
        self._write_losses(details)
