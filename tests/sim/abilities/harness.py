"""A flat map on which the tests cast spells."""

from broodmind_core.gamedata.effects import BUFF
from broodmind_core.gamedata.tables import ABILITY
from sim.engine.results import ActionResult
from sim.requests import RequestType
from tests.support import SimHarness


class SpellHarness(SimHarness):
    """Both players see the whole map and have resources. Tech and supply requirements are disabled."""

    def __init__(self, **options):
        super().__init__(**options)
        self.players["sees_all"] = self.game["cheats"]["no_tech"] = self.game["cheats"]["no_supply"] = True
        self.players["minerals"] = self.players["gas"] = 1000

    def spawn_passive(self, name, x, y, owner=1):
        """Spawn a unit that does not attack."""
        unit = self.spawn(name, x, y, owner)
        unit["target_layers"] = 0
        return unit

    def spawn_caster(self, name, x=20, y=30):
        unit = self.spawn_passive(name, x, y, 0)
        unit["energy"] = 200
        return unit

    def cast(self, unit, ability, target=None):
        self.games.send_request(RequestType.OBSERVE)
        assert ActionResult(self.order(unit, ability, target)) == ActionResult.SUCCESS

    def toggle_autocast(self, unit, ability):
        fields = {"owner": unit["owner"], "unit": unit["handle"], "argument": ABILITY[ability]}
        return self.games.send_request(RequestType.TOGGLE_AUTOCAST, **fields)["result"]

    def has_buff(self, unit, name):
        return unit["buffs"][BUFF[name]] > self.game["loop"]

    def get_counts(self, owner=0):
        self.games.send_request(RequestType.OBSERVE)
        return self.players["counts"][owner]

    def measure_hit(self, target):
        """The damage of the next loop in which `target` takes any."""
        self.wait_until(lambda: target["damaged_at"] < self.game["loop"] - 1)
        previous_time = target["damaged_at"]
        for _ in range(400):
            life = get_life(target)
            self.run(1)
            if target["damaged_at"] != previous_time:
                return round(life - get_life(target))
        raise AssertionError("The target took no damage within 400 loops.")

    def measure_speed(self, unit, loops=8):
        """The unit's speed in cells per normal second, on a move to the right."""
        self.cast(unit, "MOVE_MOVE", (60.0, float(unit["y"])))
        self.run(2)
        start_x = unit["x"]
        self.run(loops)
        return (unit["x"] - start_x) * 16 / loops


def get_life(unit):
    return float(unit["hp"] + unit["shields"])
