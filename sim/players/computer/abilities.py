"""A computer player's use of unit abilities, for the economy and in combat."""

from broodmind_core.agent.interface import SquadId
from broodmind_core.agent.production import select_builder
from broodmind_core.agent.spells.table import SPELL_BITS, SPELLS
from broodmind_core.agent.state import Agent
from broodmind_core.agent.unit_table import get_units
from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import REPAIR, SMART
from broodmind_core.gamedata.ability_types import AbilityType, is_basic
from broodmind_core.gamedata.effects import CHRONO, EFFECTS, FORCE_FIELD, MARAUDER_STIMMED, STIMMED
from broodmind_core.gamedata.tables import ABILITY, UNIT_TYPE
from broodmind_core.gamedata.unit_types import BUNKER
from broodmind_core.utils.primitives import take
from sim.engine.ability_lookup import get_exact_ability
from sim.engine.commands import check_ability, use_ability, use_ability_at, use_ability_on
from sim.engine.grid import get_center_distance
from sim.engine.results import ActionResult
from sim.engine.state import Game, Unit, get_type_data, get_unit
from sim.engine.transport import can_load
from sim.engine.vision import is_scanned
from sim.players.slots import PlayerSlot

ORBITAL, NEXUS, MARINE = (UNIT_TYPE[name] for name in ("OrbitalCommand", "Nexus", "Marine"))
MULE, SCANNER_SWEEP = ABILITY["CALLDOWNMULE_CALLDOWNMULE"], ABILITY["SCANNERSWEEP_SCAN"]
CHRONO_BOOST, SIEGE = ABILITY["EFFECT_CHRONOBOOSTENERGYCOST"], ABILITY["SIEGEMODE_SIEGEMODE"]
STIM_ABILITIES = (ABILITY["EFFECT_STIM_MARINE"], ABILITY["EFFECT_STIM_MARAUDER"])
DEPLOY_ABILITIES = (SIEGE, ABILITY["BURROWDOWN_LURKER"], ABILITY["BURROWDOWN_WIDOWMINE"])
UNDEPLOY_ABILITIES = (ABILITY["UNSIEGE_UNSIEGE"], ABILITY["BURROWUP_LURKER"], ABILITY["BURROWUP_WIDOWMINE"])
CLOAK_ABILITIES = (ABILITY["BEHAVIOR_CLOAKON_BANSHEE"], ABILITY["BEHAVIOR_CLOAKON_GHOST"])
MIN_DEPLOY_LEVEL = 2  # the lowest level that sieges and burrows
MIN_SPELL_LEVEL = 4
MACRO_ENERGY = 50  # for a MULE, a scan or a Chrono Boost


def _get_nearest_ground_enemy_distance(game: Game, unit: Unit) -> float:
    enemy_player, min_distance = game.players[1 - unit.owner], 99.0
    for slot in take(enemy_player.contact_slots, enemy_player.contact_count if unit.in_contact else 0):
        enemy = game.units[slot]
        is_target = enemy.targetable and enemy.flags & flags.GROUND and enemy.owner != unit.owner
        if is_target and get_type_data(game, enemy).priority > 10:
            min_distance = min(min_distance, get_center_distance(unit, enemy) - enemy.radius)
    return min_distance


def _get_value_in_area(game: Game, owner: int, center: Unit, radius: float) -> float:
    player, value = game.players[owner], 0.0
    for slot in take(player.contact_slots, player.contact_count):
        unit = game.units[slot]
        if abs(unit.x - center.x) < 4 and unit.hp > 0 and get_center_distance(unit, center) < radius + unit.radius:
            value += get_type_data(game, unit).combat_value
    return value


def _cast_area_spell(game: Game, unit: Unit, index: int) -> None:
    """Cast the ability `index` at the enemy with the highest net value in its area, if above twice the energy cost."""
    ability, enemy_player = game.data_tables[unit.owner].abilities[index], game.players[1 - unit.owner]
    radius, best, best_value = EFFECTS[ability.product].radius, game.units[0], 2.0 * ability.energy
    for contact_index in range(0, enemy_player.contact_count, 1 + enemy_player.contact_count // 16):
        enemy = game.units[enemy_player.contact_slots[contact_index]]
        is_target = enemy.targetable and enemy.hp > 0 and enemy.buffed_until <= game.loop
        if is_target and 2.5 < get_center_distance(unit, enemy) <= ability.range:
            value = _get_value_in_area(game, 1 - unit.owner, enemy, radius)
            value -= 2 * _get_value_in_area(game, unit.owner, enemy, radius)
            if value > best_value and (ability.product != FORCE_FIELD or enemy.flags & flags.SOLID):
                best, best_value = enemy, value
    if best.slot:
        use_ability_at(game, unit, index, best.x, best.y)


def _deploy_or_undeploy(game: Game, unit: Unit) -> None:
    for index in range(len(DEPLOY_ABILITIES)):
        deploy_range = 12.0 if DEPLOY_ABILITIES[index] == SIEGE else 8.0
        if get_exact_ability(unit, DEPLOY_ABILITIES[index]):
            if 3 < _get_nearest_ground_enemy_distance(game, unit) < deploy_range:
                use_ability(game, unit, DEPLOY_ABILITIES[index])
        elif get_exact_ability(unit, UNDEPLOY_ABILITIES[index]) and game.loop - unit.fired_at > 90:
            if _get_nearest_ground_enemy_distance(game, unit) > deploy_range + 3:
                use_ability(game, unit, UNDEPLOY_ABILITIES[index])


def _use_combat_abilities(game: Game, skill: int, unit: Unit) -> None:
    if skill >= MIN_DEPLOY_LEVEL:
        _deploy_or_undeploy(game, unit)
    if not unit.in_contact:
        return
    for ability in STIM_ABILITIES:
        if get_exact_ability(unit, ability) and max(unit.buffs[STIMMED], unit.buffs[MARAUDER_STIMMED]) <= game.loop:
            target_value = get_type_data(game, get_unit(game, unit.target)).combat_value
            if target_value and unit.hp > 0.7 * get_type_data(game, unit).hp:
                use_ability(game, unit, ability)
    for ability in CLOAK_ABILITIES:
        if get_exact_ability(unit, ability) and unit.target and unit.energy > 40:
            use_ability(game, unit, ability)
    if skill >= MIN_SPELL_LEVEL and SPELL_BITS[unit.unit_type]:
        for spell in SPELLS:
            if get_exact_ability(unit, spell.ability):
                if check_ability(game, unit, spell.ability, True) == ActionResult.SUCCESS:
                    _cast_area_spell(game, unit, spell.ability)


def _use_orbital_energy(game: Game, agent: Agent, orbital: Unit) -> None:
    enemy_player, townhalls = game.players[1 - orbital.owner], agent.groups.townhalls
    for slot in take(enemy_player.contact_slots, enemy_player.contact_count):
        enemy = game.units[slot]
        is_hidden_attacker = not enemy.targetable and game.loop - enemy.fired_at < 48 and enemy.hp > 0
        if is_hidden_attacker and not is_scanned(game, orbital.owner, enemy.x, enemy.y):
            use_ability_at(game, orbital, SCANNER_SWEEP, enemy.x, enemy.y)
            return
    townhall = game.units[townhalls.rows[townhalls.count - 1]] if townhalls.count else orbital
    if townhall.next_mineral_field:
        use_ability_on(game, orbital, MULE, game.units[townhall.next_mineral_field])


def _use_chrono_boost(game: Game, agent: Agent, nexus: Unit) -> None:
    """Boost research, or else training."""
    best = game.units[0]
    for row in get_units(agent, agent.groups.own):
        unit = game.units[row.row]
        ability_type = unit.order.ability_type
        is_better = ability_type == AbilityType.RESEARCH or (ability_type == AbilityType.TRAIN and not best.slot)
        if is_better and unit.buffs[CHRONO] <= game.loop and best.order.ability_type != AbilityType.RESEARCH:
            best = unit
    if best.slot:
        use_ability_on(game, nexus, CHRONO_BOOST, best)


def _load_bunker(game: Game, agent: Agent, bunker: Unit) -> None:
    for row in get_units(agent, agent.groups.own):
        if row.unit_type == MARINE and row.squad == SquadId.HOME:
            marine = game.units[row.row]
            if can_load(game, marine, bunker) and get_center_distance(marine, bunker) < 14:
                use_ability_on(game, marine, SMART, bunker)
                return


def use_abilities(game: Game, player_slot: PlayerSlot) -> None:
    agent = player_slot.agent
    for row in get_units(agent, agent.groups.own):
        unit = game.units[row.row]
        if unit.build_progress < 1:
            if unit.builder and get_unit(game, unit.builder).order.ability_type != AbilityType.BUILD:
                builder = game.units[select_builder(agent, unit.x, unit.y).row]
                if builder.order.ability_type != AbilityType.BUILD and use_ability_on(game, builder, REPAIR, unit):
                    unit.builder = builder.handle
        elif unit.flags & flags.SQUAD_UNIT and is_basic(unit.order.ability_type):
            _use_combat_abilities(game, player_slot.plan.skill, unit)
        elif unit.unit_type == ORBITAL and unit.energy >= MACRO_ENERGY:
            _use_orbital_energy(game, agent, unit)
        elif unit.unit_type == NEXUS and unit.energy >= MACRO_ENERGY:
            _use_chrono_boost(game, agent, unit)
        elif unit.unit_type == BUNKER and unit.cargo_used < 4:
            _load_bunker(game, agent, unit)
