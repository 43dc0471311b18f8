"""Resolves generic abilities and right clicks to a unit's exact ability."""

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ATTACK, EXACT_ABILITY, GATHER, MOVE, RALLY, RALLY_WORKERS, REPAIR, RETURN
from sim.engine.state import Game, Unit, get_type_data


def get_exact_ability(unit: Unit, ability: int) -> int:
    return EXACT_ABILITY[unit.unit_type, ability]


def get_smart_ability(game: Game, unit: Unit, target: Unit) -> int:
    is_own = target.slot != 0 and target.owner == unit.owner
    is_resource = target.flags & flags.MINERAL or (is_own and target.flags & flags.GAS_BUILDING)
    if not unit.flags & flags.MOBILE and not (unit.target_layers & target.flags and not is_own):
        worker_rally_ability = get_exact_ability(unit, RALLY_WORKERS)
        return (
            worker_rally_ability
            if worker_rally_ability and (is_resource or not get_exact_ability(unit, RALLY))
            else get_exact_ability(unit, RALLY)
        )
    if unit.flags & flags.HARVESTER:
        if is_own and target.flags & flags.TOWNHALL and target.build_progress == 1 and unit.carried_amount:
            return get_exact_ability(unit, RETURN)
        is_repairable = is_own and target.flags & flags.MECHANICAL and target.hp < get_type_data(game, target).hp
        if is_repairable and get_exact_ability(unit, REPAIR):
            return get_exact_ability(unit, REPAIR)
        if is_resource:
            return get_exact_ability(unit, GATHER)
    return get_exact_ability(unit, ATTACK if unit.target_layers & target.flags and not is_own else MOVE)
