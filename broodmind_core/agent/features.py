"""The features that a policy observes: the rows of `data/features.csv`, and then counts for each purchase action.

A row with a `source` is computed from its `unit_types`. Any other is written by name in this module.
"""

from enum import IntEnum, auto
from pathlib import Path
from typing import Annotated

import numpy as np

from broodmind_core.agent.actions import ACTION_COUNT, ACTION_ROWS, MAX_SUPPLY, get_planned_supply_cap
from broodmind_core.agent.enemy_memory import get_enemy_main, get_enemy_race
from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.map_analysis import ROUTE_STEP
from broodmind_core.agent.state import Agent, get_total_count
from broodmind_core.agent.threats import THREAT_RADIUS
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, RESEARCH_ABILITY, UpgradeState
from broodmind_core.gamedata.tables import (
    LOOPS_PER_SECOND,
    PROTOSS,
    TERRAN,
    UNIT_TYPE,
    UNIT_TYPE_COUNT,
    UPGRADE,
    ZERG,
    Row,
    read_rows,
)
from broodmind_core.gamedata.unit_types import UNIT_TYPES, SplashType
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import take
from broodmind_core.utils.records import Record, create_index_enum, f32, i16, i32, u8

CLASSIC_FEATURE_COUNT = 9  # the thesis's features, at its indices
MAIN_TOWNHALL_RADIUS = 14.0
PROXY_DISTANCE_RATIO = 1.2  # a proxy's distance to our main is less than this, times that to the enemy's


class FeatureSource(IntEnum):
    READY = 0
    PENDING = auto()
    TOTAL = auto()
    IDLE = auto()
    MAX_ENERGY = auto()
    UPGRADE_LEVEL = auto()


class CountFeature(Record):
    index: int
    source: FeatureSource
    object: int  # a unit type or an upgrade


def _derive_rows(action: Row) -> list[Row]:
    name, target, scale = action["name"], action["object"], action["scale"]
    if action["type"] == "produce":
        rows = [
            (f"{name}_ready", scale, "ready", f"Finished units of type {target}"),
            (f"{name}_pending", str(min(int(scale), 4)), "pending", f"Units of type {target} in production"),
        ]
    elif action["type"] == "research":
        rows = [(f"{name}_level", scale, "upgrade_level", "Levels researched; one in progress counts as 0.5")]
    else:
        rows = []
    return [dict(zip(("name", "scale", "source", "description"), row, strict=True), unit_types=target) for row in rows]


FEATURE_ROWS = read_rows(Path(__file__).parent / "data" / "features.csv")
FEATURE_ROWS += [row for action in ACTION_ROWS for row in _derive_rows(action)]
FEATURE_SCALES = {row["name"]: float(row["scale"]) for row in FEATURE_ROWS}  # networks divide by these
FEATURE_NAMES = tuple(FEATURE_SCALES)
FEATURE_COUNT = len(FEATURE_NAMES)
FEATURE_SETS = {"classic": FEATURE_NAMES[:CLASSIC_FEATURE_COUNT], "full": FEATURE_NAMES}
Feature = create_index_enum("Feature", FEATURE_NAMES)

COUNT_FEATURES = [
    CountFeature(
        index=index,
        source=FeatureSource[row["source"].upper()],
        object=(UPGRADE if row["source"] == "upgrade_level" else UNIT_TYPE)[row["unit_types"]],
    )
    for index, row in enumerate(FEATURE_ROWS)
    if row["source"] not in ("", "enemy_structures")
]


def _index_structure_features() -> np.ndarray:
    indices = np.full(UNIT_TYPE_COUNT, -1, np.int16)
    for index, row in enumerate(FEATURE_ROWS):
        if row["source"] == "enemy_structures":
            indices[[UNIT_TYPE[name] for name in row["unit_types"].split()]] = index
    return indices


STRUCTURE_FEATURES = _index_structure_features()  # by unit alias; -1 for a type that no feature counts


class Observation(Record):
    """All that a policy is given at one decision."""

    features: Annotated[list[f32], FEATURE_COUNT]
    action_mask: Annotated[list[u8], ACTION_COUNT]
    expert_action: i16  # the choice of the scripted policy of its action set
    loop: i32
    score: f32  # the game's own
    standing: f32  # the potential for reward shaping, in resources


def _write_economy(agent: Agent, observation: Observation) -> None:
    features, player, economy = observation.features, agent.player, agent.economy
    features[Feature.SECONDS] = player.loop / LOOPS_PER_SECOND
    features[Feature.MINERALS] = player.minerals
    features[Feature.GAS] = player.gas
    features[Feature.INCOME] = economy.income
    features[Feature.SUPPLY_CAP] = player.supply_cap
    features[Feature.SUPPLY_USED] = player.supply_used
    features[Feature.SUPPLY_LEFT] = min(get_planned_supply_cap(agent), MAX_SUPPLY) - player.supply_used
    features[Feature.WORKERS] = player.worker_count
    features[Feature.SPARE_MINERAL_SLOTS] = economy.mineral_slots + economy.gas_worker_count - player.worker_count
    features[Feature.GAS_WORKERS] = economy.gas_worker_count
    features[Feature.OPEN_GEYSERS] = agent.groups.open_geysers.count


def _get_seconds_since(agent: Agent, loop: float, max_seconds: float) -> float:
    return min((agent.player.loop - loop) / LOOPS_PER_SECOND, max_seconds)


def _get_field_advance(agent: Agent) -> float:
    field, main, enemy_main = agent.army.squads[SquadId.FIELD], agent.map.bases[0], get_enemy_main(agent)
    covered, remaining = (
        hypot(field.x - main.x, field.y - main.y),
        hypot(field.x - enemy_main.x, field.y - enemy_main.y),
    )
    return covered / (covered + remaining + 1) if field.count else 0.0


def _write_army(agent: Agent, observation: Observation) -> None:
    features, army, field = observation.features, agent.army, agent.army.squads[SquadId.FIELD]
    features[Feature.ARMY_SUPPLY] = agent.player.army_supply
    features[Feature.ARMY_COUNT] = agent.counts.army_count
    features[Feature.HOME_STRENGTH] = army.squads[SquadId.HOME].value
    features[Feature.FIELD_STRENGTH] = field.value
    features[Feature.RAID_STRENGTH] = army.squads[SquadId.RAID].value
    features[Feature.FIELD_ADVANCE] = _get_field_advance(agent)
    features[Feature.FIELD_FOES] = field.enemy_value
    features[Feature.FIELD_ODDS] = field.enemy_value / (field.front_value + 1)
    features[Feature.HUNTING] = army.is_searching
    features[Feature.SECONDS_SINCE_FLIGHT] = _get_seconds_since(agent, army.retreat_until, 30.0)
    features[Feature.RECENT_KILLS] = agent.enemy.recent_destroyed_value
    features[Feature.DESTROYED] = agent.player.destroyed_value


def _write_scouting(agent: Agent, observation: Observation) -> None:
    features, threat, race = observation.features, agent.threat, get_enemy_race(agent)
    features[Feature.THREAT] = threat.value
    features[Feature.AIR_THREAT] = threat.air_value
    features[Feature.THREAT_DISTANCE] = threat.distance if threat.value else THREAT_RADIUS
    features[Feature.ALARM] = agent.enemy.roaming_value
    features[Feature.RUSH_DISTANCE] = ROUTE_STEP * agent.map.route_count
    features[Feature.ENEMY_TERRAN] = race == TERRAN
    features[Feature.ENEMY_ZERG] = race == ZERG
    features[Feature.ENEMY_PROTOSS] = race == PROTOSS
    features[Feature.SECONDS_SINCE_SCOUTED] = _get_seconds_since(agent, agent.enemy.scouted_loop, 400.0)
    features[Feature.SECONDS_WITHOUT_SCOUT] = _get_seconds_since(agent, agent.enemy.scout_alive_loop, 200.0)


def _write_enemy_army(agent: Agent, observation: Observation) -> None:
    features, memory = observation.features, agent.enemy
    features[Feature.ENEMY_STRENGTH] = memory.army_value
    for alias in take(memory.seen_types, memory.seen_type_count):
        data = UNIT_TYPES[alias]
        if data.flags & flags.WORKER:
            features[Feature.ENEMY_WORKERS] += memory.estimated_counts[alias]
        if not data.flags & flags.ARMY:
            continue
        value = memory.estimated_counts[alias] * data.combat_value
        if data.flags & flags.FLYING and data.target_layers & flags.GROUND or data.flags & flags.SIEGES_FROM_AIR:
            features[Feature.ENEMY_AIR] += value
        if data.target_layers & flags.AIR:
            features[Feature.ENEMY_ANTI_AIR] += value
        if data.flags & flags.LIGHT:
            features[Feature.ENEMY_LIGHT] += value
        if data.flags & flags.ARMORED:
            features[Feature.ENEMY_ARMORED] += value
        if data.ground_weapon.splash != SplashType.NONE or data.flags & flags.SPLASH_IN_OTHER_FORM:
            features[Feature.ENEMY_SPLASH] += value
        if (
            data.flags & (flags.CLOAKED | flags.ATTACKS_HIDDEN) or memory.is_seen_cloaked[alias]
        ) and not data.detection:
            features[Feature.ENEMY_CLOAKED] += value


def _write_enemy_structures(agent: Agent, observation: Observation) -> None:
    features, main, enemy_main = observation.features, agent.map.bases[0], get_enemy_main(agent)
    for structure in take(agent.enemy_structures, agent.enemy_structure_count):
        data = UNIT_TYPES[structure.unit_type]
        if STRUCTURE_FEATURES[data.unit_alias] >= 0:
            features[STRUCTURE_FEATURES[data.unit_alias]] += 1
        distance = hypot(structure.x - enemy_main.x, structure.y - enemy_main.y)
        if data.flags & flags.TOWNHALL:
            features[Feature.ENEMY_EXPANSIONS] += distance > MAIN_TOWNHALL_RADIUS
        elif hypot(structure.x - main.x, structure.y - main.y) < PROXY_DISTANCE_RATIO * distance:
            features[Feature.ENEMY_PROXIES] += 1


def _get_upgrade_level(agent: Agent, upgrade: int) -> float:
    level, ability = 0.0, int(RESEARCH_ABILITY[upgrade])
    while ability:
        state = agent.counts.upgrades[ABILITIES[ability].product]
        level += 1.0 if state == UpgradeState.RESEARCHED else 0.5 if state == UpgradeState.RESEARCHING else 0.0
        ability = ABILITIES[ability].next_level
    return level


def _get_max_energy(agent: Agent, unit_type: int) -> float:
    max_energy = 0.0
    for caster in get_units(agent, agent.groups.casters):
        if caster.unit_type == unit_type:
            max_energy = max(max_energy, caster.energy)
    return max_energy


def _get_count_feature(agent: Agent, feature: CountFeature) -> float:
    if feature.source == FeatureSource.READY:
        return agent.counts.ready[feature.object]
    if feature.source == FeatureSource.PENDING:
        return agent.counts.pending[feature.object]
    if feature.source == FeatureSource.TOTAL:
        return get_total_count(agent, feature.object)
    if feature.source == FeatureSource.IDLE:
        return agent.counts.idle[feature.object]
    if feature.source == FeatureSource.MAX_ENERGY:
        return _get_max_energy(agent, feature.object)
    return _get_upgrade_level(agent, feature.object)


def write_features(agent: Agent, observation: Observation) -> None:
    for index in range(FEATURE_COUNT):
        observation.features[index] = 0.0
    for feature in COUNT_FEATURES:
        observation.features[feature.index] = _get_count_feature(agent, feature)
    _write_economy(agent, observation)
    _write_army(agent, observation)
    _write_scouting(agent, observation)
    _write_enemy_army(agent, observation)
    _write_enemy_structures(agent, observation)
