"""The unit life cycle: spawning, morphing and removal."""

from broodmind_core.gamedata import flags, statuses
from broodmind_core.gamedata.effects import BUFF_COUNT, BUFFS
from broodmind_core.gamedata.unit_types import GATEWAY, INTERCEPTOR, LARVA, UNIT_TYPES, WATCHTOWER
from broodmind_core.utils.geometry import hypot
from broodmind_core.utils.primitives import clear
from sim.engine.buffs import apply_status, remove_buff
from sim.engine.collision import remove_collider, set_position
from sim.engine.creep import start_receding_creep
from sim.engine.grid import (
    BLOCKED,
    clamp_to_map,
    find_nearest_clear_point,
    get_center_distance,
    is_pathable,
    set_footprint,
)
from sim.engine.orders import clear_orders, stop_mining
from sim.engine.state import (
    DISTANCE_FIELD_COUNT,
    MAX_UNITS,
    NEUTRAL,
    NEVER,
    Game,
    OrderPhase,
    Unit,
    get_type_data,
    get_unit,
)

POWER_RADIUS = max(type_data.power_radius for type_data in UNIT_TYPES)  # the largest, a Pylon's
BASE_RADIUS = 10.0  # a townhall's resources are within this distance
LARVA_INTERVAL = 240.0
FORM_STATUSES = statuses.HOLDS_FIRE | statuses.SPREADS_CREEP  # toggles that end with a morph


def has_free_slots(game: Game, count: int) -> bool:
    return game.unit_count + count < MAX_UNITS


def find_power_source(game: Game, owner: int, x: float, y: float) -> Unit:
    """A unit whose power field covers (x, y), or the null unit. A Warp Prism is preferred to a Pylon."""
    source = game.units[0]
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.owner == owner and unit.hp > 0 and unit.build_progress == 1 and not source.flags & flags.FLYING:
            power_radius = get_type_data(game, unit).power_radius
            if power_radius and hypot(unit.x - x, unit.y - y) <= power_radius:
                source = unit
    return source


def has_power(game: Game, owner: int, x: float, y: float) -> bool:
    return find_power_source(game, owner, x, y).slot != 0


def update_power(game: Game, source: Unit) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        unit = game.units[slot]
        if unit.flags & flags.NEEDS_POWER and get_center_distance(unit, source) <= POWER_RADIUS:
            unit.powered = has_power(game, unit.owner, unit.x, unit.y)


def update_townhall_resources(game: Game, townhall: Unit) -> None:
    """Compute a townhall's `ideal_harvesters`, and store the slots of its geysers and of one mineral field."""
    townhall.ideal_harvesters = townhall.next_mineral_field = townhall.geysers[0] = townhall.geysers[1] = 0
    for slot in range(1, game.slots_used):
        resource = game.units[slot]
        if resource.flags & flags.MINERAL and resource.hp > 0 and get_center_distance(resource, townhall) < BASE_RADIUS:
            townhall.ideal_harvesters, townhall.next_mineral_field = townhall.ideal_harvesters + 2, slot
        elif resource.flags & flags.GEYSER and get_center_distance(resource, townhall) < BASE_RADIUS:
            townhall.geysers[1], townhall.geysers[0] = townhall.geysers[0], slot


def link_mineral_field(game: Game, resource: Unit) -> None:
    """Insert a mineral field into its base's circular list, which workers search for a free field."""
    resource.next_mineral_field, min_distance = resource.slot, BASE_RADIUS
    nearest_field = resource
    for slot in range(1, game.slots_used):
        other = game.units[slot]
        if (
            other.flags & flags.MINERAL
            and slot != resource.slot
            and get_center_distance(other, resource) < min_distance
        ):
            nearest_field, min_distance = other, get_center_distance(other, resource)
    resource.next_mineral_field, nearest_field.next_mineral_field = nearest_field.next_mineral_field, resource.slot


def update_nearby_townhalls(game: Game, resource: Unit) -> None:
    for slot in range(game.first_player_slot, game.slots_used):
        if game.units[slot].flags & flags.TOWNHALL and get_center_distance(game.units[slot], resource) < BASE_RADIUS:
            update_townhall_resources(game, game.units[slot])


def occupy_footprint(game: Game, unit: Unit) -> None:
    """Mark a structure's footprint, and move ground units out of it."""
    set_footprint(game, unit, True)
    if unit.flags & flags.TOWNHALL:
        update_townhall_resources(game, unit)
    for slot in range(game.first_player_slot, game.slots_used):
        other = game.units[slot]
        is_on_ground = other.flags & (flags.LAYERS | flags.INVULNERABLE) and not other.flags & flags.FLYING
        is_ground_unit = is_on_ground and get_type_data(game, other).half_width == 0
        if is_ground_unit and abs(other.x - unit.x) < 7 and abs(other.y - unit.y) < 7:
            if other.interpolating:
                stop_mining(game, other)
                other.phase, game.next_action_at[slot] = OrderPhase.WALKING, game.loop
            if not is_pathable(game, other.x, other.y):
                x, y = find_nearest_clear_point(game, other.x, other.y, BLOCKED)
                set_position(game, other, x, y)
                other.anchor_x, other.anchor_y, other.repath_at = x, y, 0.0


def set_unit_type(game: Game, unit: Unit, unit_type: int) -> None:
    unit.unit_type = unit_type
    type_data = get_type_data(game, unit)
    unit.flags, unit.radius, unit.target_layers = type_data.flags, type_data.radius, type_data.target_layers
    unit.immovable = not unit.flags & flags.MOBILE
    unit.powered = not unit.flags & flags.NEEDS_POWER or has_power(game, unit.owner, unit.x, unit.y)
    if type_data.half_width > 0:
        occupy_footprint(game, unit)
    elif unit.flags & flags.FLYING:
        unit.x, unit.y = clamp_to_map(game, unit.x, unit.y)
    else:
        unit.x, unit.y = find_nearest_clear_point(game, unit.x, unit.y, BLOCKED)
    set_position(game, unit, unit.x, unit.y)
    apply_status(game, unit)
    game.counts_stale = True


def spawn_unit(game: Game, owner: int, unit_type: int, x: float, y: float) -> Unit:
    """Create a finished unit. The caller must check `has_free_slots` first."""
    slot = game.first_free_slot if owner == NEUTRAL else max(game.first_free_slot, game.first_player_slot)
    while game.units[slot].flags:
        slot += 1
    game.first_free_slot = slot + 1
    game.slots_used = max(game.slots_used, slot + 1)
    game.unit_count = game.unit_count + 1
    unit = game.units[slot]
    generation = (unit.handle >> 11) % 0xFFFFF + 1
    clear(unit)
    unit.handle, unit.slot, unit.owner, unit.snapshot_index = generation * MAX_UNITS + slot, slot, owner, -1
    unit.x = unit.anchor_x = x
    unit.y = unit.anchor_y = y
    type_data = game.data_tables[owner].unit_types[unit_type]
    unit.hp = type_data.hp
    unit.shields = type_data.shields
    unit.energy = type_data.energy_start
    unit.ammo = type_data.ammo
    unit.build_progress = 1.0
    unit.fired_at = unit.damaged_at = -NEVER
    unit.expires_at = game.loop + type_data.lifetime if type_data.lifetime else NEVER
    unit.production_updated_at = game.loop
    unit.creep_spread_at = game.loop
    unit.larva_timer = LARVA_INTERVAL
    unit.needs_separation = True
    unit.visible = unit.targetable = owner == NEUTRAL
    set_unit_type(game, unit, unit_type)
    game.next_action_at[slot] = game.loop if unit.flags & flags.MOBILE else NEVER
    game.next_production_at[slot] = game.loop if unit.flags & flags.SPAWNS_LARVAE or unit_type == GATEWAY else NEVER
    if unit.flags & flags.MINERAL:
        link_mineral_field(game, unit)
        update_nearby_townhalls(game, unit)
    if type_data.power_radius:
        update_power(game, unit)
    if unit_type == WATCHTOWER and game.tower_count < 16:
        game.towers[game.tower_count] = slot
        game.tower_count += 1
    return unit


def morph_unit(game: Game, unit: Unit, unit_type: int) -> None:
    """Change a unit's type. Its handle and health fraction are preserved."""
    old_type_data = get_type_data(game, unit)
    if unit.unit_type == LARVA:
        get_unit(game, unit.linked_unit).larva_count -= 1
    for buff in range(1, BUFF_COUNT if unit.status & FORM_STATUSES else 0):
        if BUFFS[buff].status & FORM_STATUSES:
            remove_buff(game, unit, buff)
    unit.active_effect, unit.previous_type = 0, unit.unit_type
    set_footprint(game, unit, False)
    set_unit_type(game, unit, unit_type)
    new_type_data = get_type_data(game, unit)
    if old_type_data.power_radius or new_type_data.power_radius:
        update_power(game, unit)
    unit.hp *= new_type_data.hp / old_type_data.hp
    unit.shields = min(unit.shields, new_type_data.shields)
    unit.energy = min(unit.energy, new_type_data.energy_max) if old_type_data.energy_max else new_type_data.energy_start


def kill_unit(game: Game, unit: Unit, killed: bool) -> None:
    """Mark `unit` for removal at the end of this tick."""
    if unit.slot and unit.expires_at >= 0:
        unit.hp, unit.killed, unit.expires_at = 0.0, killed, -1.0
        game.dying[game.dying_count] = unit.slot
        game.dying_count += 1


def release_footprint(game: Game, unit: Unit) -> None:
    set_footprint(game, unit, False)
    if unit.owner != NEUTRAL:
        return
    for slot in range(1, game.slots_used):  # neutral footprints may overlap, so mark the neighbours again
        other = game.units[slot]
        if other.flags & flags.STRUCTURE and other.hp > 0 and get_center_distance(other, unit) < 16:
            set_footprint(game, other, True)
        if other.flags & flags.MINERAL and other.next_mineral_field == unit.slot:
            other.next_mineral_field = unit.next_mineral_field
    if unit.flags & flags.MINERAL:
        update_nearby_townhalls(game, unit)
    else:
        for index in range(DISTANCE_FIELD_COUNT):  # a shorter path may now exist
            game.distance_field_infos[index].max_cost = 0


def release_unit(game: Game, unit: Unit) -> None:
    """Update the state that depended on `unit`, and free its slot."""
    if unit.owner != NEUTRAL:
        clear_orders(game, unit)
    remove_collider(game, unit)
    if unit.flags & flags.STRUCTURE:
        release_footprint(game, unit)
    if unit.creep_cell_count:
        start_receding_creep(game, unit)
    if get_type_data(game, unit).power_radius:
        update_power(game, unit)
    if unit.unit_type == INTERCEPTOR and get_unit(game, unit.linked_unit).slot:
        get_unit(game, unit.linked_unit).launched_ammo -= 1
    if unit.unit_type == LARVA:
        get_unit(game, unit.linked_unit).larva_count -= 1
    if unit.flags & flags.GAS_BUILDING:
        get_unit(game, unit.linked_unit).resource_amount = unit.resource_amount
    if unit.transport:
        get_unit(game, unit.transport).cargo_used -= get_type_data(game, unit).cargo_size
    unit.flags = unit.target_layers = unit.unit_type = 0
    unit.targetable = unit.visible = unit.interpolating = False
    game.next_action_at[unit.slot] = game.next_production_at[unit.slot] = NEVER
    if unit.slot >= game.first_player_slot:
        game.first_free_slot, game.unit_count = min(game.first_free_slot, unit.slot), game.unit_count - 1
    while game.slots_used > game.first_player_slot and not game.units[game.slots_used - 1].flags:
        game.slots_used -= 1
    game.counts_stale = True
