"""Ammunition, which Carriers and Ghost Academies build, and the flight of Interceptors."""

from broodmind_core.gamedata import statuses
from broodmind_core.gamedata.abilities import AbilityData
from sim.engine.combat import can_attack, engage_target
from sim.engine.construction import get_production_rate
from sim.engine.grid import get_edge_distance
from sim.engine.movement import move_to_unit
from sim.engine.state import Game, Unit, get_unit
from sim.engine.units import kill_unit

INTERCEPTOR_LEASH = 14.0  # an estimate


def queue_ammo(game: Game, unit: Unit, ability: AbilityData) -> None:
    unit.ammo_loops = ability.loops / get_production_rate(game)
    if not unit.pending_ammo:
        unit.ammo_ready_at = game.loop + unit.ammo_loops
    unit.pending_ammo += 1


def update_ammo(game: Game, unit: Unit) -> None:
    if unit.ammo_ready_at <= game.loop:
        unit.ammo, unit.pending_ammo = unit.ammo + 1, unit.pending_ammo - 1
        unit.ammo_ready_at += unit.ammo_loops


def run_sortie_order(game: Game, unit: Unit) -> None:
    """An Interceptor attacks its Carrier's target, or else its own last one. With neither, it docks."""
    carrier = get_unit(game, unit.linked_unit)
    target = get_unit(game, carrier.target)
    if not can_attack(unit, target):
        target = get_unit(game, unit.target)
    is_recalled = carrier.owner != unit.owner or carrier.status & (statuses.DISARMED | statuses.STUNNED)
    if not carrier.slot:
        kill_unit(game, unit, False)
    elif can_attack(unit, target) and get_edge_distance(game, carrier, target) <= INTERCEPTOR_LEASH and not is_recalled:
        unit.order.x, unit.order.y = target.x, target.y
        engage_target(game, unit, target)
    elif move_to_unit(game, unit, carrier, 0.0):
        carrier.ammo += 1
        kill_unit(game, unit, False)
