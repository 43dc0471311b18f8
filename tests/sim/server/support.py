from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId

from tests.support import ProtocolClient


def make_point(x, y):
    return {"x": x, "y": y}


def make_command(units, ability, target=None, queued=False):
    """`target` is a unit or an (x, y) pair."""
    command = {"ability_id": AbilityId[ability].value, "unit_tags": [unit.tag for unit in units]}
    if isinstance(target, tuple):
        command["target_world_space_pos"] = make_point(*target)
    elif target is not None:
        command["target_unit_tag"] = target.tag
    return {"action_raw": {"unit_command": command | {"queue_command": queued}}}


class SandboxClient(ProtocolClient):
    """A client on an empty map, with ample resources."""

    def __init__(self, map_name="Sandbox", race="Terran"):
        super().__init__(map_name)
        self.start(race, options={"show_placeholders": True})
        self.cheat("all_resources", "food")

    def cheat(self, *names):
        self(debug={"debug": [{"game_state": name} for name in names]})

    def spawn(self, name, x, y, owner=1):
        """Return the new unit as the client is shown it, or None."""
        old_tags = {unit.tag for unit in self.list_units()}
        assert not self.create(UnitTypeId[name].value, x, y, owner).error
        return next((unit for unit in self.list_units(name) if unit.tag not in old_tags), None)

    def kill(self, *units):
        self(debug={"debug": [{"kill_unit": {"tag": [unit.tag for unit in units]}}]})

    def list_units(self, name=None):
        units = self.observe().observation.raw_data.units
        return [unit for unit in units if not name or unit.unit_type == UnitTypeId[name].value]

    def refresh(self, unit):
        return next(other for other in self.list_units() if other.tag == unit.tag)

    def act(self, *actions):
        return list(self(action={"actions": actions}).action.result)

    def order(self, unit, ability, target=None, queued=False):
        return self.act(make_command([unit], ability, target, queued))[0]

    def step(self, loops):
        self(step={"count": loops})
