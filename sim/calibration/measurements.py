"""Simulated measurements for the situations in the replay tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from broodmind_core.agent.state import DECISION_LOOPS
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ATTACK, CREATION_ABILITY
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.levels import LEVELS
from broodmind_core.gamedata.tables import LOOPS_PER_SECOND, RACES, UNIT_TYPE, UPGRADE, ZERG
from broodmind_core.gamedata.unit_types import DRONE, UNIT_TYPES
from maps.catalog import load_map
from maps.terrain import Terrain
from sim.calibration.replay_tables import ReplayTables
from sim.games import TRAINING_TICK, GameBatch, PlayerConfig, make_requests
from sim.players.plans.build_order import BuildOrder
from sim.players.plans.levels import get_level_plan
from sim.players.slots import ControlType
from sim.requests import RequestType

SAMPLE_LOOPS = 672
FOUR_MINUTES = 5376
WALK_SECONDS = 3.0  # a structure is paid for this long before the replay shows its start
BASE_ATTACK_RADIUS, MIN_ATTACKER_COUNT = 30.0, 3
FLAT_TERRAIN = Terrain.flat("Field", 64)


def _advance_all(games: GameBatch, loops: int) -> None:
    count = len(games.matches)
    games.process_requests(
        make_requests(count, request_type=RequestType.ADVANCE, match=np.arange(count), argument=loops)
    )


def _count_attackers_at_base(games: GameBatch) -> np.ndarray:
    units = games.matches["game"]["units"][:, :900]
    main_bases = games.matches["slots"]["agent"]["map"]["bases"][:, 0, :1]
    is_near = np.hypot(units["x"] - main_bases["x"], units["y"] - main_bases["y"]) < BASE_ATTACK_RADIUS
    return (is_near & (units["owner"] == 1) & (units["flags"] & flags.ARMY != 0)).sum(axis=1)


def measure_undisturbed_level(
    level: str, race: str, maps: Sequence[str], count: int, seconds: int = 660
) -> pd.DataFrame:
    """Worker and army curves, and first attack times, of `level` against an idle, invulnerable player."""
    games, rows = GameBatch(count), []
    for index in range(count):
        players = PlayerConfig(), PlayerConfig.computer(RACES[race], get_level_plan(level, RACES[race]))
        games.start(index, load_map(maps[index % len(maps)]), players, 1000 * LEVELS[level] + index)
    state = games.matches["game"]
    state["cheats"]["god"] = 1
    state["data_tables"]["unit_types"]["ground_weapon"]["damage"][:, 0] = 0
    attack_s = np.full(count, np.nan)
    for step in range(1, seconds // 5 + 1):
        _advance_all(games, SAMPLE_LOOPS // 6)
        counts = state["players"]["counts"][:, 1]
        arrived = _count_attackers_at_base(games) >= np.clip(
            counts["army_count"] - counts["ready"][:, UNIT_TYPE["Queen"]], 1, MIN_ATTACKER_COUNT
        )
        attack_s[np.isnan(attack_s) & arrived] = 5 * step
        if step % 6 == 0:
            sample = {"game": range(count), "t_s": 5 * step, "workers": counts["workers"], "army": counts["army_value"]}
            rows.append(pd.DataFrame(sample, copy=True))
    samples = pd.concat(rows).assign(level=LEVELS[level], race=race)
    return samples.assign(attack_s=attack_s[samples.game])


def measure_mining_rate(drone_count: int, maps: Sequence[str]) -> float:
    """Minerals per minute per drone on one base, over two minutes, after the drones have distributed themselves."""
    games = GameBatch(2 * len(maps))
    for index in range(len(games.matches)):
        games.start(index, load_map(maps[index // 2]), (PlayerConfig(ControlType.POLICY), PlayerConfig()), index)
        base = games.matches["slots"]["agent"]["map"]["bases"][index, 0, 0]
        x, y = (base["x"] + base["minerals_x"]) / 2, (base["y"] + base["minerals_y"]) / 2
        games.process_requests(
            make_requests(drone_count - 12, request_type=RequestType.SPAWN, match=index, argument=DRONE, x=x, y=y)
        )
        games.send_request(RequestType.ADVANCE, match=index, argument=DECISION_LOOPS)
        games.send_request(RequestType.DECIDE, match=index)  # sends the new drones to mine
    _advance_all(games, 448 - DECISION_LOOPS)
    before = games.matches["game"]["players"]["collected_minerals"][:, 0].copy()
    _advance_all(games, 2688)
    return float(np.median(games.matches["game"]["players"]["collected_minerals"][:, 0] - before)) / 2 / drone_count


def _make_build_order(production: pd.DataFrame) -> BuildOrder:
    build = []
    for row in production[production.kind != "inject"].dropna(subset="start_loop").itertuples():
        lead_seconds = WALK_SECONDS * (3 if row.type == "Hatchery" else 1) * (row.kind == "structure")
        if row.type in UPGRADE or CREATION_ABILITY[UNIT_TYPE.get(row.type, 0)]:
            eggs = max(row.count // 2, 1) if row.type == "Zergling" else row.count
            build.append([max(row.start_loop / LOOPS_PER_SECOND - lead_seconds, 0.0), row.type, int(eggs)])
    return BuildOrder(race="zerg", build=build, attack_at=[3600])


def measure_opening_errors(replays: ReplayTables, maps: Sequence[str]) -> pd.DataFrame:
    """Recorded and simulated minerals mined in the first four minutes of each recorded opening."""
    stats = replays.get_table("opening_stats").dropna(subset="minerals_mined").groupby(["game", "player"])
    production, rows, games = replays.get_table("opening_production").groupby(["game", "player"]), [], GameBatch(1)
    for opening_index, opening in enumerate(replays.get_table("openings").itertuples()):
        if opening.mined_known_to_loop >= FOUR_MINUTES - 160:
            samples = stats.get_group((opening.game, opening.player)).query("loop <= @FOUR_MINUTES + 160")
            last = samples.iloc[-1]
            plan = _make_build_order(production.get_group((opening.game, opening.player))).create_plan()
            games.start(
                0,
                load_map(maps[opening_index % len(maps)]),
                (PlayerConfig.computer(ZERG, plan), PlayerConfig()),
                opening_index,
            )
            costs = games.get_game(0)["data_tables"]["abilities"]["minerals"][0]
            costs[CREATION_ABILITY[[UNIT_TYPE["Hatchery"], UNIT_TYPE["Queen"]]]] = (
                opening.hatchery_cost,
                opening.queen_cost,
            )
            agent, player = games.matches["slots"]["agent"][0, 0], games.get_game(0)["players"][0]
            agent["game_data"]["abilities"]["minerals"] = costs
            for sample in samples.itertuples():  # drones leave gas when the replay shows that they did
                agent["economy"]["is_gas_paused"] = player["collected_gas"] > sample.gas_mined
                _advance_all(games, sample.loop - games.get_game(0)["loop"])
            rows.append({"recorded": last.minerals_mined, "simulated": float(player["collected_minerals"])})
    errors = pd.DataFrame(rows)
    return errors.assign(error=errors.simulated / errors.recorded - 1)


def measure_fight_win_rate(
    armies: Sequence[dict[str, int]], count: int, tick: int = TRAINING_TICK, upgrades: Any = ((), ())
) -> float:
    """The first army's win rate when both attack-move across flat terrain."""
    games, wins = GameBatch(1), 0.0
    for seed in range(count):
        games.clear(0, FLAT_TERRAIN, seed, tick)
        rng = np.random.default_rng(seed)
        for owner, army in enumerate(armies):
            for name in upgrades[owner]:
                games.send_request(RequestType.UPGRADE, owner=owner, argument=UPGRADE.get(name, 0))
            unit_types = np.repeat([UNIT_TYPE[name] for name in army], list(army.values()))
            x, y = rng.uniform(-0.6, 0.6, (2, len(unit_types))) * np.sqrt(len(unit_types)) + [[22 + 20 * owner], [32]]
            batch = games.process_requests(
                make_requests(
                    len(unit_types), request_type=RequestType.SPAWN, owner=owner, argument=unit_types, x=x, y=y
                )
            )
            batch["request_type"], batch["argument"], batch["target_type"] = (
                RequestType.COMMAND,
                ATTACK,
                TargetType.POINT,
            )
            batch["x"], batch["y"] = 42 - 20 * owner, 32
            games.process_requests(batch)
        units = games.get_game(0)["units"][: sum(sum(army.values()) for army in armies) + 50]
        for _ in range(60):
            _advance_all(games, 48)
            remaining = [units["hp"][(units["owner"] == owner) & (units["hp"] > 0)].sum() for owner in (0, 1)]
            if not all(remaining):
                break
        wins += 0.5 + 0.5 * np.sign(remaining[0] - remaining[1])
    return float(wins / count)


def _parse_army(text: Any) -> dict[str, int]:
    return {name: int(count) for name, count in (part.split(":") for part in str(text).split() if ":" in part)}


def _get_army_value(army: dict[str, int]) -> float:
    return sum(UNIT_TYPES[UNIT_TYPE[name]].combat_value * count for name, count in army.items())


def predict_fights(replays: ReplayTables) -> pd.DataFrame:
    """Whether player 1 won each `clean` or `wiped_out` fight: as recorded, as simulated, and by army cost alone."""
    rows = []
    for row in replays.get_table("fights").query("clean == 1 or wiped_out == 1").fillna("").itertuples():
        before = (_parse_army(row.p1_before), _parse_army(row.p2_before))
        after = (_parse_army(row.p1_after), _parse_army(row.p2_after))
        survival_fractions = [
            _get_army_value(remaining) / _get_army_value(army) for remaining, army in zip(after, before, strict=True)
        ]
        win_rate = measure_fight_win_rate(before, 9, upgrades=(row.p1_upgrades.split(), row.p2_upgrades.split()))
        rows.append(
            {
                "recorded": survival_fractions[0] > survival_fractions[1],
                "simulated": win_rate > 0.5,
                "cost": _get_army_value(before[0]) > _get_army_value(before[1]),
            }
        )
    return pd.DataFrame(rows)
