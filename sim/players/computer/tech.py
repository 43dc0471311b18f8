"""Starting production for a computer player, and finding the tech that it lacks."""

from broodmind_core.agent.production import produce
from broodmind_core.gamedata.abilities import ABILITIES, CREATION_ABILITY, AbilityData
from broodmind_core.gamedata.ability_types import AbilityType
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.unit_types import LARVA, TOWNHALL_OF, UNIT_TYPES
from sim.engine.state import Game
from sim.engine.unit_counts import get_unit_counts
from sim.players.adapter import submit_commands, update_bank
from sim.players.computer.curves import get_proxy_point
from sim.players.placement import answer_placement_queries
from sim.players.slots import PlayerSlot

TECH_LAB = UNIT_TYPE["TechLab"]
MAX_TECH_DEPTH = 8
TECH_READY, TECH_PENDING = 0, -1


def get_ability(game: Game, player_slot: PlayerSlot, index: int) -> AbilityData:
    return game.data_tables[player_slot.owner].abilities[index]


def can_pay(game: Game, player_slot: PlayerSlot, index: int) -> bool:
    ability, player = get_ability(game, player_slot, index), game.players[player_slot.owner]
    return ability.minerals <= player.minerals and ability.gas <= player.gas


def start_production(game: Game, player_slot: PlayerSlot, index: int, is_proxy: bool = False) -> bool:
    """Have the agent start the ability `index` at once. Return whether the game accepted it."""
    if not can_pay(game, player_slot, index):
        return False
    update_bank(game, player_slot)
    point = get_proxy_point(player_slot)
    if not produce(player_slot.agent, index, point.x if is_proxy else 0.0, point.y):
        return False
    answer_placement_queries(game, player_slot)
    return submit_commands(game, player_slot.agent)


def count_total(game: Game, player_slot: PlayerSlot, unit_type: int) -> int:
    counts = get_unit_counts(game, player_slot.owner)
    return counts.ready[unit_type] + counts.pending[unit_type]


def get_production_structure(player_slot: PlayerSlot, ability: AbilityData) -> int:
    return int(TOWNHALL_OF[player_slot.agent.config.race]) if ability.producer == LARVA else ability.producer


def find_tech_lab_ability(producer: int) -> int:
    """Return the ability that builds a Tech Lab on the unit type `producer`, or 0."""
    for index in range(len(ABILITIES)):
        ability = ABILITIES[index]
        if ability.ability_type == AbilityType.ADD_ON and ability.producer == producer:
            if UNIT_TYPES[ability.product].tech_aliases[0] == TECH_LAB:
                return index
    return 0


def find_missing_tech(game: Game, player_slot: PlayerSlot, ability_index: int) -> int:
    """Return the ability that creates the first missing requirement, or TECH_READY, or TECH_PENDING."""
    counts, index = get_unit_counts(game, player_slot.owner), ability_index
    for _ in range(MAX_TECH_DEPTH):
        ability, missing = ABILITIES[index], 0
        producer = get_production_structure(player_slot, ability)
        if not counts.ready[producer]:
            missing = producer
        elif not counts.ready[ability.tech_requirement]:
            missing = ability.tech_requirement
        elif ability.needs_tech_lab:
            tech_lab = ABILITIES[find_tech_lab_ability(producer)].product
            missing = 0 if counts.ready[tech_lab] else tech_lab
        if not missing:
            return TECH_READY if index == ability_index else index
        if counts.pending[missing] or not CREATION_ABILITY[missing]:
            return TECH_PENDING
        index = int(CREATION_ABILITY[missing])
    return TECH_PENDING
