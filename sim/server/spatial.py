"""pysc2's interface for one client: the camera, the selection, the feature layers, and actions that target pixels."""

from typing import Any

import numpy as np
from s2clientprotocol import raw_pb2, spatial_pb2

from broodmind_core.gamedata import flags
from broodmind_core.gamedata.abilities import ABILITIES, ABILITY_BY_ID
from broodmind_core.gamedata.ability_types import TargetType
from sim.engine.results import ActionResult
from sim.engine.state import GRID_SIZE, NEUTRAL
from sim.players.fog import VISIBLE
from sim.server.commands import execute_unit_commands
from sim.server.layers import UNIT_LAYERS, WIDE_LAYERS, Camera, get_discs, render_layers
from sim.server.observer import Observer, write_image
from sim.server.queries import query_abilities
from sim.server.tags import LIVE_TAG

MAX_RESOLUTION = 512
_SCREEN_LAYERS = (*UNIT_LAYERS, "effects", "pathable")
_MINIMAP_LAYERS = ("player_id", "player_relative", "selected", "pathable")
_ONE_BIT_LAYERS = ("selected", "pathable", "creep")


def is_supported_layer_setup(options: Any) -> bool:
    sizes = options.resolution.x, options.resolution.y, options.minimap_resolution.x, options.minimap_resolution.y
    return all(0 < size <= MAX_RESOLUTION for size in sizes) and 1 <= options.width <= GRID_SIZE


class SpatialInterface:
    def __init__(self, observer: Observer) -> None:
        self.observer, self.game, self.options = observer, observer.game, observer.options.feature_layer
        self.selected = frozenset[int]()
        size = self.options.minimap_resolution
        self.minimap = Camera.minimap(observer.session.terrain.height.shape, size.x, size.y)

    @property
    def screen(self) -> Camera:
        return Camera.centered_at(
            *self.observer.camera, self.options.width, self.options.resolution.x, self.options.resolution.y
        )

    def _get_own_units(self) -> np.ndarray:
        units = self.game["units"][: self.game["slots_used"]]
        return units[(units["hp"] > 0) & (units["owner"] == self.observer.owner)]

    def _get_selected_tags(self) -> list[int]:
        return [LIVE_TAG | handle for handle in self._get_own_units()["handle"].tolist() if handle in self.selected]

    def observe(self, observation: Any) -> None:
        observer, data = self.observer, observation.feature_layer_data
        discs = observer.session.get_extra_discs() + get_discs(self.game, observer.owner, self.selected)
        for camera, renders, names in (
            (self.screen, data.renders, _SCREEN_LAYERS),
            (self.minimap, data.minimap_renders, _MINIMAP_LAYERS),
        ):
            layers, fog = render_layers(self.game, camera, discs, names), camera.sample(observer.fog)
            layers |= {"visibility_map": fog, "height_map": camera.sample(self.game["height"])}
            layers["creep"] = (camera.sample(self.game["creep"]) > 0) & (fog == VISIBLE)
            for name, layer in layers.items():
                write_image(
                    getattr(renders, name),
                    layer.astype(bool if name in _ONE_BIT_LAYERS else np.int32 if name in WIDE_LAYERS else np.uint8),
                )
        entries = query_abilities(observer, self._get_selected_tags(), True).abilities
        observation.abilities.extend({item.ability_id: item for entry in entries for item in entry.abilities}.values())

    def _find_unit_at(self, x: float, y: float) -> Any:
        units = self.game["units"][: self.game["slots_used"]]
        units = units[(units["hp"] > 0) & (units["targetable"] | (units["owner"] == self.observer.owner))]
        distances = np.hypot(units["x"] - x, units["y"] - y) - units["radius"]
        return units[distances.argmin()] if len(units) and distances.min() <= 0.5 / self.screen.scale else None

    def _select(self, units: Any, add: bool) -> ActionResult:
        self.selected = frozenset(units["handle"].tolist()) | (self.selected if add else frozenset())
        return ActionResult.SUCCESS

    def _select_point(self, action: Any) -> ActionResult:
        unit = self._find_unit_at(
            *self.screen.to_world(action.selection_screen_coord.x, action.selection_screen_coord.y)
        )
        own_units = self._get_own_units()
        if unit is None or unit["owner"] != self.observer.owner:
            return ActionResult.ERROR
        selection_types = spatial_pb2.ActionSpatialUnitSelectionPoint
        if action.type == selection_types.Toggle:
            self.selected ^= {int(unit["handle"])}
            return ActionResult.SUCCESS
        field = "handle" if action.type == selection_types.Select else "unit_type"
        return self._select(own_units[own_units[field] == unit[field]], action.type == selection_types.AddAllType)

    def _select_rectangle(self, action: Any) -> ActionResult:
        own_units = self._get_own_units()
        inside = np.zeros(len(own_units), bool)
        for box in action.selection_screen_coord:
            (left, right), (bottom, top) = np.sort(
                [self.screen.to_world(corner.x, corner.y) for corner in (box.p0, box.p1)], axis=0
            ).T
            inside |= (
                np.hypot(
                    own_units["x"] - own_units["x"].clip(left, right), own_units["y"] - own_units["y"].clip(bottom, top)
                )
                <= own_units["radius"]
            )
        return self._select(own_units[inside], action.selection_add)

    def _execute_command(self, action: Any) -> int:
        tags = self._get_selected_tags()
        command = raw_pb2.ActionRawUnitCommand(
            ability_id=action.ability_id, unit_tags=tags, queue_command=action.queue_command
        )
        if target := action.WhichOneof("target"):
            pixel, ability = getattr(action, target), ABILITIES[ABILITY_BY_ID.get(action.ability_id, 0)]
            x, y = (self.screen if target == "target_screen_coord" else self.minimap).to_world(pixel.x, pixel.y)
            unit = (
                self._find_unit_at(x, y)
                if target == "target_screen_coord" and ability.target_types != TargetType.POINT
                else None
            )
            if (
                unit is not None
                and LIVE_TAG | int(unit["handle"]) not in tags
                and (unit["owner"] != NEUTRAL or unit["resource_amount"])
            ):
                command.target_unit_tag = LIVE_TAG | int(unit["handle"])
            else:
                command.target_world_space_pos.x, command.target_world_space_pos.y = x, y
        reports = self.observer.executed_actions.actions
        report_count = len(reports)
        (result,) = execute_unit_commands(self.observer, [command])
        for report in reports[report_count:]:  # pysc2 raises on a reported action that is only raw
            report.action_feature_layer.unit_command.CopyFrom(action)
        return result

    def execute_action(self, action: Any) -> int:
        spatial, own_units = action.action_feature_layer, self._get_own_units()
        match spatial.WhichOneof("action") or action.action_ui.WhichOneof("action"):
            case "unit_command":
                return self._execute_command(spatial.unit_command)
            case "unit_selection_point":
                return self._select_point(spatial.unit_selection_point)
            case "unit_selection_rect":
                return self._select_rectangle(spatial.unit_selection_rect)
            case "camera_move" if self.game["is_melee"]:  # minigames lock the camera
                self.observer.camera = self.minimap.to_world(
                    spatial.camera_move.center_minimap.x, spatial.camera_move.center_minimap.y
                )
                return ActionResult.SUCCESS
            case "select_army":
                return self._select(
                    own_units[own_units["flags"] & flags.ARMY != 0], action.action_ui.select_army.selection_add
                )
        return ActionResult.NOT_SUPPORTED
