"""What an ability does. The engine implements each type once, for every ability of that type."""

from enum import IntEnum, IntFlag


class AbilityType(IntEnum):
    IDLE = 0
    SMART = 1
    MOVE = 2
    PATROL = 3
    HOLD = 4
    STOP = 5
    ATTACK = 6
    GATHER = 7
    RETURN = 8
    REPAIR = 9
    RALLY = 10
    RALLY_WORKERS = 11
    CANCEL = 12
    BUILD = 13
    WARP = 14
    MERGE = 15
    LAND = 16
    LOAD = 17
    UNLOAD = 18
    INJECT = 19
    BUFF = 20
    SUMMON = 21
    AREA = 22  # creates an effect on the ground
    HEAL = 23
    BLINK = 24
    TOGGLE_ON = 25  # adds an endless buff
    TOGGLE_OFF = 26
    TRAIN = 27  # a structure produces a unit
    RESEARCH = 28
    ADD_ON = 29
    MORPH = 30  # a structure upgrades to another type
    HATCH = 31  # a unit becomes another inside a cocoon
    TRANSFORM = 32  # a free change of form: burrow, siege, lift
    SPELL = 33  # creates an effect on a unit, or on the caster
    ARM = 34  # builds ammunition, in parallel with the unit's orders
    SORTIE = 35  # an Interceptor's permanent order


class TargetType(IntFlag):
    NONE = 1
    POINT = 2
    UNIT = 4


def _to_bits(names: str) -> int:
    return sum(1 << AbilityType[name] for name in names.split())


_BASIC = _to_bits("IDLE SMART MOVE PATROL HOLD STOP ATTACK")
_HARVEST = _to_bits("GATHER RETURN")
_FREE = _BASIC | _HARVEST | _to_bits("REPAIR RALLY RALLY_WORKERS CANCEL")
_SPELL = _to_bits("INJECT BUFF SUMMON AREA SPELL BLINK TOGGLE_ON TOGGLE_OFF")
_TIMED = _to_bits("TRAIN RESEARCH ADD_ON MORPH HATCH TRANSFORM")


def is_basic(ability_type: int) -> bool:
    """Whether this is no order, or one to move, stop or attack, which can be replaced at no cost."""
    return _BASIC >> ability_type & 1 != 0


def is_harvest(ability_type: int) -> bool:
    return _HARVEST >> ability_type & 1 != 0


def is_free(ability_type: int) -> bool:
    """Whether abilities of this type never have a cost or a tech requirement."""
    return _FREE >> ability_type & 1 != 0


def is_spell(ability_type: int) -> bool:
    """Whether the ability is cast in an instant, once its target is in range."""
    return _SPELL >> ability_type & 1 != 0


def is_timed(ability_type: int) -> bool:
    """Whether the unit stays in place and works for a fixed duration."""
    return _TIMED >> ability_type & 1 != 0
