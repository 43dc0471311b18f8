"""Reading a plan's curves and its proxy location."""

from broodmind_core.agent.map_analysis import ROUTE_STEP, Waypoint
from sim.players.plans.records import CURVE_POINTS, CURVE_STEP, Plan
from sim.players.slots import PlayerSlot


def interpolate_curve(plan: Plan, is_army_curve: bool, loop: float) -> float:
    """Interpolate the army or worker curve. The army curve grows past its last point, so that games terminate."""
    points, position = plan.army if is_army_curve else plan.workers, max(loop, 0.0) / CURVE_STEP
    if position >= CURVE_POINTS - 1:
        return points[CURVE_POINTS - 1] * (position / (CURVE_POINTS - 1) if is_army_curve else 1.0)
    return points[int(position)] + (position - int(position)) * (points[int(position) + 1] - points[int(position)])


def get_proxy_point(player_slot: PlayerSlot) -> Waypoint:
    analysis = player_slot.agent.map
    return analysis.route[max(analysis.route_count - 1 - int(player_slot.plan.proxy_distance / ROUTE_STEP), 0)]
