"""The python-sc2 adapter: it fills the agent's unit table from a `BotAI`, and submits the agent's commands."""

from __future__ import annotations

from typing import Any

from s2clientprotocol import raw_pb2
from sc2.bot_ai import BotAI
from sc2.data import Race
from sc2.ids.buff_id import BuffId
from sc2.position import Point2
from sc2.unit import Unit
from sc2.unit_command import UnitCommand

from bot.game_data import AbilityIds
from bot.sc2_internals import get_proto
from broodmind_core.agent import unit_table
from broodmind_core.agent.interface import MAX_ROWS, UnitState
from broodmind_core.agent.map_analysis import MapAnalysis, analyze_map
from broodmind_core.agent.placement import record_build_failure
from broodmind_core.agent.spells.table import SPELL_BITS, SPELLS
from broodmind_core.agent.state import Agent
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES
from broodmind_core.gamedata.ability_types import AbilityType, TargetType
from broodmind_core.gamedata.effects import HAZARD_BY_EFFECT_ID, HAZARD_BY_UNIT_TYPE
from broodmind_core.gamedata.terrain import NeutralUnit, read_terrain
from broodmind_core.gamedata.unit_types import UNIT_TYPE_BY_ID, UNIT_TYPES, WARP_GATE
from broodmind_core.gamedata.upgrades import UPGRADE_IDS

INJECT_BUFF, TRANSFUSE_BUFF = BuffId.QUEENSPAWNLARVATIMER.value, BuffId.TRANSFUSION.value
CLOAKED_STATES = (raw_pb2.Cloaked, raw_pb2.CloakedDetected)


def analyze_bot_map(bot: BotAI) -> MapAnalysis:
    units = [*bot.resources, *bot.destructables, *bot.watchtowers]
    neutrals = [
        NeutralUnit(UNIT_TYPE_BY_ID[unit.type_id.value], *unit.position)
        for unit in units
        if unit.type_id.value in UNIT_TYPE_BY_ID
    ]
    enemy_starts = [(point.x, point.y) for point in bot.enemy_start_locations]
    return analyze_map(
        *read_terrain(get_proto(bot.game_info), neutrals), neutrals, tuple(bot.start_location), enemy_starts
    )


def _get_sort_key(sc2_unit: Unit) -> tuple[int, int]:
    """The agent needs an order that is stable between steps. On the simulator, this one is also the engine's."""
    tag = get_proto(sc2_unit).tag
    return tag % MAX_ROWS, tag


class BotAdapter:
    def __init__(self, bot: BotAI, agent: Agent) -> None:
        self.bot, self.agent, self.ability_ids = bot, agent, AbilityIds()
        self.rows: dict[int, int] = {}  # by tag, from the least to the most recently used
        self.sc2_units: dict[int, Unit] = {}  # by row

    def _get_row(self, tag: int) -> UnitState:
        """When the table is full, a new tag takes the row that has been unused for longest."""
        rows = self.rows
        row = rows.pop(tag, 0) or (len(rows) + 1 if len(rows) + 1 < MAX_ROWS else rows.pop(next(iter(rows))))
        rows[tag] = row
        return unit_table.claim_row(self.agent, row, tag)

    def _fill_row(self, sc2_unit: Unit, raw: Any) -> UnitState:
        unit, position = self._get_row(raw.tag), raw.pos
        unit.unit_type, unit.x, unit.y = UNIT_TYPE_BY_ID.get(raw.unit_type, 0), position.x, position.y
        unit.hp, unit.shields, unit.max_life = raw.health, raw.shield, raw.health_max + raw.shield_max
        unit.build_progress, self.sc2_units[unit.row] = raw.build_progress, sc2_unit
        return unit

    def _fill_orders(self, unit: UnitState, orders: Any) -> None:
        unit.order_count, unit.order_ability, unit.order_target = len(orders), 0, 0
        if unit.order_count:
            order, indices = orders[0], self.ability_ids.indices
            unit.order_ability = indices.get(order.ability_id, 0)
            unit.queued_ability = indices.get(orders[1].ability_id, 0) if unit.order_count > 1 else 0
            if order.target_unit_tag:
                unit.order_target = self._get_row(order.target_unit_tag).row
            else:
                unit.order_x, unit.order_y = order.target_world_space_pos.x, order.target_world_space_pos.y

    def _add_own_unit(self, sc2_unit: Unit) -> None:
        raw = get_proto(sc2_unit)
        unit = self._fill_row(sc2_unit, raw)
        data, buff_ids = UNIT_TYPES[unit.unit_type], raw.buff_ids
        self._fill_orders(unit, raw.orders)
        unit.weapon_cooldown, unit.is_transfused = raw.weapon_cooldown, bool(buff_ids) and TRANSFUSE_BUFF in buff_ids
        unit.ready_spells, unit.is_warp_ready = 0, False
        if data.energy_max:
            unit.energy, unit.is_on_creep = raw.energy, bool(self.bot.state.creep[int(unit.x), int(unit.y)])
        if data.flags & flags.STRUCTURE:
            unit.is_powered, unit.is_injected = raw.is_powered, INJECT_BUFF in buff_ids
            unit.assigned_harvesters, unit.ideal_harvesters = raw.assigned_harvesters, raw.ideal_harvesters
            unit.has_resources = raw.vespene_contents > 0
            unit.add_on = self._get_row(raw.add_on_tag).row if raw.add_on_tag else 0
        unit_table.add_own_unit(self.agent, unit)

    def _add_enemies(self) -> None:
        agent, snapshots = self.agent, []
        for sc2_unit in self.bot.all_enemy_units:
            raw = get_proto(sc2_unit)
            unit_type, is_hidden = UNIT_TYPE_BY_ID.get(raw.unit_type, 0), raw.display_type == raw_pb2.Hidden
            if not unit_type or raw.is_hallucination or (is_hidden and raw.is_burrowed):
                continue
            # Build 4.10 reports units on unseen high ground as visible; `is_visible` checks the vision grid.
            is_in_vision = raw.display_type == raw_pb2.Visible and (raw.is_flying or sc2_unit.is_visible)
            if UNIT_TYPES[unit_type].flags & flags.STRUCTURE and not (is_in_vision or is_hidden):
                snapshots.append((unit_type, raw.pos.x, raw.pos.y))
                continue
            unit = self._fill_row(sc2_unit, raw)
            unit.is_targetable, unit.is_cloaked = is_in_vision, raw.cloak in CLOAKED_STATES and not raw.is_burrowed
            unit_table.add_enemy(agent, unit)
            if unit_type in HAZARD_BY_UNIT_TYPE:
                unit_table.add_hazard(agent, HAZARD_BY_UNIT_TYPE[unit_type], False, unit.x, unit.y)
        for snapshot in snapshots:
            unit_table.add_enemy_structure(agent, *snapshot)

    def _report_events(self) -> None:
        """The game reports a death or a failed order in one observation only, so every step must read them."""
        agent, state = self.agent, self.bot.state
        for enemy in unit_table.get_units(agent, agent.groups.enemies):
            if enemy.tag in state.dead_units:
                unit_table.record_enemy_death(agent, enemy)
        for error in state.action_errors:
            ability = ABILITIES[self.ability_ids.indices.get(error.ability_id, 0)]
            if ability.ability_type == AbilityType.BUILD and error.unit_tag in self.rows:
                record_build_failure(agent, agent.units[self.rows[error.unit_tag]])

    def update_units(self) -> None:
        """Fill in what every step needs."""
        agent, bot = self.agent, self.bot
        agent.player.loop = bot.state.game_loop
        self._report_events()
        unit_table.begin_update(agent)
        for sc2_unit in sorted(bot.all_own_units, key=_get_sort_key):
            self._add_own_unit(sc2_unit)
        self._add_enemies()
        for effect in bot.state.observation_raw.effects:
            for point in effect.pos if effect.effect_id in HAZARD_BY_EFFECT_ID else ():
                is_own = effect.alliance == raw_pb2.Self
                unit_table.add_hazard(agent, HAZARD_BY_EFFECT_ID[effect.effect_id], is_own, point.x, point.y)

    def update_economy(self) -> None:
        """Fill in the player's state and the resources, which only a decision needs."""
        bot, player, score = self.bot, self.agent.player, self.bot.state.score
        player.minerals, player.gas, player.worker_count = bot.minerals, bot.vespene, int(bot.supply_workers)
        player.supply_used, player.supply_cap, player.army_supply = bot.supply_used, bot.supply_cap, bot.supply_army
        player.collected_value, player.score = score.collected_minerals + score.collected_vespene, score.score
        player.destroyed_value = score.killed_value_units + score.killed_value_structures
        player.enemy_race = 0 if bot.enemy_race == Race.Random else bot.enemy_race.value
        upgrade_ids = set(bot.state.observation_raw.player.upgrade_ids)
        player.has_upgrade = [upgrade_id in upgrade_ids for upgrade_id in UPGRADE_IDS]
        unit_table.begin_resource_update(self.agent)
        for sc2_unit in bot.resources:
            raw = get_proto(sc2_unit)
            unit = self._get_row(raw.tag)
            if not unit.unit_type:  # a resource's type and position are constant
                self._fill_row(sc2_unit, raw)
            if unit.unit_type:
                unit.has_resources, self.sc2_units[unit.row] = raw.vespene_contents > 0, sc2_unit
                unit_table.add_resource(self.agent, unit)

    async def update_ready_abilities(self) -> None:
        """Ask the game which spells and warp-ins are ready, since that depends on research and cooldowns."""
        agent, has_enemies = self.agent, self.agent.groups.enemies.count > 0
        units = [
            unit
            for unit in unit_table.get_units(agent, agent.groups.own)
            if unit.unit_type == WARP_GATE or (has_enemies and SPELL_BITS[unit.unit_type])
        ]
        answers = await self.bot.get_available_abilities([self.sc2_units[unit.row] for unit in units]) if units else []
        for unit, available in zip(units, answers, strict=True):
            abilities = {self.ability_ids.indices.get(ability.value, 0) for ability in available}
            unit.ready_spells = sum(1 << index for index, spell in enumerate(SPELLS) if spell.ability in abilities)
            unit.is_warp_ready = any(ABILITIES[ability].ability_type == AbilityType.WARP for ability in abilities)

    def submit_commands(self) -> None:
        agent = self.agent
        for command in agent.commands[: agent.command_count]:
            target: Unit | Point2 | None = None
            if command.target_type == TargetType.UNIT:
                target = self.sc2_units[command.target]
            elif command.target_type == TargetType.POINT:
                target = Point2((float(command.x), float(command.y)))
            self.bot.do(UnitCommand(self.ability_ids.ids[command.ability], self.sc2_units[command.row], target))
        agent.command_count = 0
