"""An uncompiled agent on a flat map, whose unit table is filled as an adapter fills it."""

import copy

import numpy as np

from broodmind_core.agent import executor, unit_table
from broodmind_core.agent.actions import ACTION, ACTION_NAMES
from broodmind_core.agent.features import FEATURE_NAMES, Observation
from broodmind_core.agent.interface import Command, UnitState
from broodmind_core.agent.map_analysis import ROUTE_STEP, MapAnalysis, Waypoint
from broodmind_core.agent.production import apply_placement_answers, produce
from broodmind_core.agent.state import DECISION_LOOPS, Agent, configure_agent
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS, create_params
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY, EXACT_ABILITY, GATHER
from broodmind_core.gamedata.ability_types import TargetType
from broodmind_core.gamedata.expansions import Expansion
from broodmind_core.gamedata.game_data import GAME_DATA, GameDataTable
from broodmind_core.gamedata.tables import UNIT_TYPE, ZERG
from broodmind_core.gamedata.terrain import MAX_MAP_SIZE
from broodmind_core.gamedata.unit_types import TOWNHALL_OF, UNIT_TYPES

Y = 50.5  # of the route, which runs east from our main to the enemy's
MAIN, NATURAL, THIRD = (20.5, Y), (52.5, Y), (20.5, 90.5)
ENEMY_MAIN, ENEMY_NATURAL = (180.5, Y), (148.5, Y)
SEARCH_POINTS = [(100.5, 10.5), (100.5, 90.5), (180.5, 90.5)]
ROW_COUNT = 128  # a full-size table takes longer to allocate than a test takes to run


def create_map():
    bases = [
        Expansion(x=x, y=y, minerals_x=x - 7, minerals_y=y, rally_x=x + 7, rally_y=y) for x, y in (MAIN, NATURAL, THIRD)
    ]
    route = [Waypoint(x=x, y=Y) for x in np.arange(MAIN[0], ENEMY_MAIN[0] + 1, ROUTE_STEP).tolist()]
    return MapAnalysis(
        base_count=len(bases),
        start_count=1,
        waypoint_count=len(SEARCH_POINTS),
        route_count=len(route),
        bases=bases,
        enemy_mains=[Waypoint(x=ENEMY_MAIN[0], y=Y)],
        enemy_naturals=[Waypoint(x=ENEMY_NATURAL[0], y=Y)],
        route=route,
        waypoints=[Waypoint(x=x, y=y) for x, y in SEARCH_POINTS],
        walkable=np.ones(MAX_MAP_SIZE**2, np.uint8),
    )


def get_creation_ability(type_name):
    return int(CREATION_ABILITY[UNIT_TYPE[type_name]])


class AgentHarness:
    """It starts with a townhall at `MAIN` and one mineral field. Units keep the orders that the agent gives them."""

    def __init__(self, race=ZERG, action_set="full", **player_fields):
        self.agent = Agent(
            map=create_map(),
            game_data=GameDataTable(**vars(GAME_DATA)),
            units=[UnitState() for _ in range(ROW_COUNT)],
            commands=[Command() for _ in range(ROW_COUNT)],
        )
        configure_agent(self.agent.config, race, action_set == "full")
        vars(self.agent.player).update({"loop": 1000, "supply_cap": 100} | player_fields)
        self.params, self.observation = create_params(DEFAULT_PARAMS[ZERG]), Observation()
        self.own, self.enemies, self.resources, self.snapshots, self.hazards = [], [], [], [], []
        self.is_placeable = lambda x, y: True
        self.answered_queries = []
        self.townhall = self.add(TOWNHALL_OF[race], *MAIN, ideal_harvesters=16)
        self.mineral_field = self.add_resource("MineralField", MAIN[0] - 7, Y)

    def _create_unit(self, units, unit_type, x, y, health=1.0, **fields):
        row = max(self.agent.row_limit, 1)
        unit = unit_table.claim_row(self.agent, row, tag=1000 + row)
        unit.unit_type, unit.x, unit.y, unit.build_progress = int(UNIT_TYPE.get(unit_type, unit_type)), x, y, 1.0
        data = UNIT_TYPES[unit.unit_type]
        unit.hp, unit.shields, unit.max_life = health * data.hp, health * data.shields, data.hp + data.shields
        for name, value in fields.items():
            assert name in UnitState.hints, name
            setattr(unit, name, value)
        units.append(unit)
        return unit

    def add(self, unit_type, x=MAIN[0] + 4, y=Y, **fields):
        return self._create_unit(self.own, unit_type, x, y, **{"is_powered": True} | fields)

    def add_enemy(self, unit_type, x, y=Y, **fields):
        return self._create_unit(self.enemies, unit_type, x, y, **{"is_targetable": True} | fields)

    def add_resource(self, unit_type, x, y):
        return self._create_unit(self.resources, unit_type, x, y, has_resources=True)

    def add_snapshot(self, type_name, x, y):
        self.snapshots.append((UNIT_TYPE[type_name], x, y))

    def add_miners(self, count, type_name="Drone", resource=None, **fields):
        resource = resource or self.mineral_field
        fields |= {"order_ability": int(EXACT_ABILITY[UNIT_TYPE[type_name], GATHER]), "order_count": 1}
        return [
            self.add(type_name, resource.x + 2, resource.y + 0.1 * index, order_target=resource.row, **fields)
            for index in range(count)
        ]

    def grant_upgrade(self, upgrade):
        self.agent.game_data.unit_types = copy.deepcopy(self.agent.game_data.unit_types)
        self.agent.player.has_upgrade[upgrade] = 1

    def _fill_table(self):
        agent = self.agent
        agent.command_count = 0
        unit_table.begin_update(agent)
        unit_table.begin_resource_update(agent)
        for unit in self.own:
            unit_table.add_own_unit(agent, unit)
        for unit in self.enemies:
            unit_table.add_enemy(agent, unit)
        for unit in self.resources:
            unit_table.add_resource(agent, unit)
        for snapshot in self.snapshots:
            unit_table.add_enemy_structure(agent, *snapshot)
        for hazard in self.hazards:
            unit_table.add_hazard(agent, *hazard)
        agent.player.worker_count = sum(unit.flags & flags.WORKER != 0 for unit in self.own)

    def observe(self, elapsed_loops=DECISION_LOOPS):
        self.agent.player.loop += elapsed_loops
        self._fill_table()
        executor.update_state(self.agent)
        executor.observe(self.agent, self.params, self.observation)
        return self.observation

    def get_features(self):
        return dict(zip(FEATURE_NAMES, self.observe().features, strict=True))

    def get_legal_actions(self):
        return {name for name, is_legal in zip(ACTION_NAMES, self.observe().action_mask, strict=True) if is_legal}

    def _answer_queries(self):
        agent = self.agent
        while agent.query_count:
            for query in agent.queries[: agent.query_count]:
                valid = (index for index in range(query.count) if self.is_placeable(query.x[index], query.y[index]))
                query.answer = next(valid, -1)
                self.answered_queries.append(copy.copy(query))
            apply_placement_answers(agent)

    def list_commands(self):
        """Return the command buffer as (unit, ability, target), where the target is a unit, a point or None."""
        units, commands = self.agent.units, []
        for command in self.agent.commands[: self.agent.command_count]:
            targets = {TargetType.UNIT: units[command.target], TargetType.POINT: (command.x, command.y)}
            commands.append((units[command.row], command.ability, targets.get(command.target_type)))
        return commands

    def _get_commands_by_unit(self):
        return {unit: (ability, target) for unit, ability, target in self.list_commands()}

    def decide(self, action="wait", elapsed_loops=DECISION_LOOPS):
        """Run a decision, and return each commanded unit's last (ability, target)."""
        executor.act(self.agent, self.observe(elapsed_loops), ACTION[action])
        self._answer_queries()
        return self._get_commands_by_unit()

    def run_micro(self):
        self._fill_table()
        executor.run_micro(self.agent)
        return self._get_commands_by_unit()

    def produce(self, type_name, count=1):
        """Request `count` of the type in one decision, as a computer player does."""
        self.observe()
        for _ in range(count):
            produce(self.agent, get_creation_ability(type_name))
        self._answer_queries()
        return self._get_commands_by_unit()

    def get_purchases(self, action):
        """Run a decision, and return the unit types or upgrades that its commands pay for."""
        self.decide(action)
        return [ABILITIES[ability].product for _, ability, _ in self.list_commands() if ABILITIES[ability].minerals]
