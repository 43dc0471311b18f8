"""Generates two-player maps from a seed: plateaus joined by corridors, with 180-degree rotational symmetry."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from broodmind_core.gamedata.expansions import find_expansions
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.gamedata.terrain import NeutralUnit, get_blocked_cells
from broodmind_core.utils.grids import compute_walking_distances
from maps.terrain import Terrain

MARGIN = 8
LADDER_PATH_RANGE = 130.0, 185.0  # ground path between the main bases; 30 ladder maps have 140 to 176
LOW, MIDDLE, HIGH, CHASM = 191, 207, 223, 175
RAMP_LENGTH = 8  # in diagonal half-steps, as on ladder maps, where python-sc2's wall-off sites assume it
# Offsets from the townhall, for a base with resources to the northwest. Nearer fields hold more minerals.
MINERAL_OFFSETS = ((-6.5, 0), (-7.5, 1), (-6.5, 2), (-6.5, 4), (-4.5, 5), (-3.5, 6), (-1.5, 7), (0.5, 6))
LARGE_MINERAL_INDICES = (0, 2, 4, 7)
GEYSER_OFFSETS = ((-7, -3), (4, 7))


@dataclass
class Plateau:
    center: np.ndarray
    radius: float
    level: int
    has_base: bool = True


class _HeightMap:
    def __init__(self, size: np.ndarray, rng: np.random.Generator) -> None:
        self.y, self.x = np.mgrid[: size[1], : size[0]] + 0.5
        self.height = np.full(self.x.shape, CHASM, np.uint8)
        self.is_ramp = np.zeros(self.x.shape, bool)
        self.rng = rng

    def set_height(self, cells: np.ndarray, height: np.ndarray | int) -> None:
        """Set the height of `cells` and of their rotated counterparts."""
        heights = np.broadcast_to(height, cells.shape)
        self.height[cells] = self.height[::-1, ::-1][cells] = heights[cells]

    def add_plateau(self, plateau: Plateau, within: np.ndarray | bool = True) -> None:
        dx, dy = self.x - plateau.center[0], self.y - plateau.center[1]
        angle, phases = np.arctan2(dy, dx), self.rng.uniform(0, 7, 2)
        edge = plateau.radius + 0.8 + 0.5 * np.sin(3 * angle + phases[0]) + 0.3 * np.sin(5 * angle + phases[1])
        self.set_height((np.hypot(dx, dy) <= edge) & within, plateau.level)

    def add_corridor(self, first: Plateau, second: Plateau, width: float) -> None:
        span = np.linalg.norm(second.center - first.center)
        ux, uy = (second.center - first.center) / span
        dx, dy = self.x - first.center[0], self.y - first.center[1]
        along, across = dx * ux + dy * uy, dx * uy - dy * ux
        ramp_fraction = np.clip((along - (first.radius + span - second.radius) / 2) / 6 + 0.5, 0, 1)
        cells = (along >= 0) & (along <= span) & (np.abs(across) <= width / 2)
        self.set_height(cells, np.round(first.level + ramp_fraction * (second.level - first.level)).astype(np.uint8))

    def add_main_with_ramp(self, main: Plateau, heading: np.ndarray, ramp_base: Plateau) -> None:
        top = main.center + heading * 11 + (0, heading[1])
        dx, dy = (self.x - top[0]) * heading[0], (self.y - top[1]) * heading[1]
        down, across = dx + dy, dx - dy + 1
        self.add_plateau(ramp_base, within=down >= RAMP_LENGTH - 1)
        self.add_plateau(main, within=down <= 0)
        self.set_height((down >= -4) & (down <= 0) & (np.abs(across) <= 7), HIGH)
        ramp = (down >= 0) & (down < RAMP_LENGTH) & (np.abs(across) <= 2)
        self.set_height(ramp, (HIGH - 2 - 2 * down).astype(int).clip(0, 255))
        self.is_ramp |= ramp | ramp[::-1, ::-1]

    def get_grids(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the walkable and buildable grids. Cells between two height levels are cliffs."""
        height, land = self.height.astype(int), self.height != CHASM
        walkable = land.copy()
        for shift in itertools.product((-1, 0, 1), repeat=2):
            neighbor_height = np.roll(height, shift, (0, 1))
            walkable &= (neighbor_height == CHASM) | (np.abs(neighbor_height - height) <= 7)
        walkable[:MARGIN] = walkable[-MARGIN:] = walkable[:, :MARGIN] = walkable[:, -MARGIN:] = False
        return walkable, walkable & ~self.is_ramp & np.isin(height, (LOW, MIDDLE, HIGH))


def _add_random_plateaus(plateaus: list[Plateau], size: np.ndarray, rng: np.random.Generator) -> None:
    """Append non-overlapping plateaus: without a base near the center, and with one elsewhere."""
    width, height = size.tolist()  # Python numbers: NumPy's call overhead is ten times the arithmetic
    occupied = [
        (position.tolist(), plateau.radius)
        for plateau in plateaus
        for position in (plateau.center, size - plateau.center)
    ]
    for _ in range(600):
        x, y = (math.floor(rng.uniform(MARGIN + 13, side - MARGIN - 13)) + 0.5 for side in (width, height))
        is_central, mirror = math.hypot(x / width - 0.5, y / height - 0.5) < 0.2, (width - x, height - y)
        radius = rng.uniform(8, 11) if is_central else rng.uniform(11.5, 12.5)
        if all(
            math.dist((x, y), position) > radius + other_radius + 5
            for position, other_radius in (*occupied, (mirror, radius))
        ):
            level = LOW if is_central or rng.random() < 0.6 else MIDDLE
            plateaus.append(Plateau(np.array([x, y]), radius, level, has_base=not is_central))
            occupied += [((x, y), radius), (mirror, radius)]


def _find_links(plateaus: list[Plateau]) -> list[tuple[int, int]]:
    """Join two plateaus when no third lies between them (the Gabriel graph)."""
    centers = np.array([plateau.center for plateau in plateaus])
    squared = ((centers[:, None] - centers) ** 2).sum(axis=2)
    pairs = itertools.combinations(range(len(plateaus)), 2)
    return [
        (first, second) for first, second in pairs if (squared[first] + squared[second] >= squared[first, second]).all()
    ]


def _place_resources(center: np.ndarray, outward: np.ndarray) -> list[tuple[str, np.ndarray, int]]:
    flip = np.where(outward >= 0, 1, -1) * (-1, 1)
    fields = [
        ("MineralField", center + flip * offset, 1800)
        if index in LARGE_MINERAL_INDICES
        else ("MineralField750", center + flip * offset, 900)
        for index, offset in enumerate(MINERAL_OFFSETS)
    ]
    return fields + [("VespeneGeyser", center + flip * offset, 2250) for offset in GEYSER_OFFSETS]


def _generate_candidate(name: str, size: np.ndarray, rng: np.random.Generator) -> Terrain:
    heading = np.array([1, rng.choice((-1, 1))])
    main = Plateau(np.array([MARGIN + 16.5, MARGIN + (16.5 if heading[1] > 0 else 33.5)]), 16, HIGH)
    ramp_base = Plateau(main.center + heading * 18.5, 6, MIDDLE, has_base=False)
    natural = Plateau(main.center + ((33, 2) if heading[1] > 0 else (32, -20)), 11.5, MIDDLE)
    plateaus = [main, ramp_base, natural]
    _add_random_plateaus(plateaus, size, rng)
    half_count = len(plateaus)
    plateaus += [
        Plateau(size - original.center, original.radius, original.level, original.has_base) for original in plateaus
    ]
    links = [
        (first, second)
        for first, second in _find_links(plateaus)
        if first % half_count and second % half_count and first < half_count
    ] + [(1, 2)]
    # Only the exit nearest to the center is kept, so that the natural has one entrance.
    exits = sorted(
        (link for link in links if link[0] in (1, 2) and link != (1, 2)), key=lambda link: link[1] % half_count == 2
    )
    exits.sort(key=lambda link: np.linalg.norm(plateaus[link[1]].center - size / 2))
    links = [link for link in links if link not in exits[1:] and (link[1] % half_count > 2 or link[0] <= 2)]

    height_map = _HeightMap(size, rng)
    for plateau in plateaus[2:half_count]:
        height_map.add_plateau(plateau)
    for first, second in links:
        height_map.add_corridor(
            plateaus[first], plateaus[second], rng.uniform(7, 9) if first <= 2 else rng.uniform(9, 15)
        )
    height_map.add_main_with_ramp(main, heading, ramp_base)

    neutrals = []
    for index, plateau in enumerate(plateaus[:half_count]):
        if plateau.has_base:
            neighbor_centers = [
                plateaus[first + second - index].center for first, second in links if index in (first, second)
            ] or [ramp_base.center]
            for unit_name, position, contents in _place_resources(
                plateau.center, plateau.center - np.mean(neighbor_centers, axis=0)
            ):
                neutrals += [
                    NeutralUnit(UNIT_TYPE[unit_name], float(x), float(y), contents)
                    for x, y in (position, size - position)
                ]
    starts = tuple((float(x), float(y)) for x, y in (main.center, size - main.center))
    area = (MARGIN, MARGIN, int(size[0]) - MARGIN, int(size[1]) - MARGIN)
    return Terrain(name, *height_map.get_grids(), height_map.height, area, starts, tuple(neutrals))


def _is_valid(terrain: Terrain, path_range: tuple[float, float]) -> bool:
    """Return whether every base is buildable and reachable, and the path between the mains is in `path_range`."""
    bases = find_expansions(terrain.buildable, terrain.height, terrain.neutrals)
    blocked = get_blocked_cells(terrain.neutrals, terrain.walkable.shape)
    distances = compute_walking_distances(terrain.walkable & ~blocked, terrain.start_locations[0])
    (x, y), (other_x, other_y) = terrain.start_locations
    straight_distance = np.hypot(other_x - x, other_y - y)
    return (
        len(bases) * 10 == len(terrain.neutrals)
        and bool(terrain.walkable[blocked].all())
        and all(distances[int(base.y), int(base.x)] < np.inf for base in bases)
        and max(straight_distance * 0.9, path_range[0])
        < distances[int(other_y), int(other_x)]
        < min(straight_distance * 1.45, path_range[1])
    )


def generate_map(name: str, seed: int, width: int, height: int) -> Terrain:
    """`width` and `height` are of the playable area: multiples of 8, from 88 to 184."""
    rng, size = np.random.default_rng(seed), np.array([width, height]) + 2 * MARGIN
    candidates = (_generate_candidate(name, size, rng) for _ in itertools.count())
    return next(candidate for candidate in candidates if _is_valid(candidate, (0, np.inf)))


def generate_ladder_map(seed: int) -> Terrain:
    """Generate a map whose size and path length between the main bases are those of a ladder map."""
    rng = np.random.default_rng(seed)
    sizes = (rng.integers(15, 21, 2) * 8 + 2 * MARGIN for _ in itertools.count())
    candidates = (_generate_candidate(f"Generated{seed}", size, rng) for size in sizes)
    return next(candidate for candidate in candidates if _is_valid(candidate, LADDER_PATH_RANGE))
