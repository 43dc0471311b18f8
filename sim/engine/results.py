"""The results of commands and of games, with the protocol's values."""

from enum import IntEnum

from s2clientprotocol import error_pb2


class GameResult(IntEnum):
    UNDECIDED = 0  # not a protocol value
    VICTORY = 1
    DEFEAT = 2
    TIE = 3


class ActionResult(IntEnum):
    SUCCESS = error_pb2.Success
    NOT_SUPPORTED = error_pb2.NotSupported
    ERROR = error_pb2.Error
    CANNOT_CONTROL = error_pb2.YouCantControlThatUnit
    COOLDOWN = error_pb2.Cooldown
    QUEUE_FULL = error_pb2.QueueIsFull
    NOT_ENOUGH_MINERALS = error_pb2.NotEnoughMinerals
    NOT_ENOUGH_GAS = error_pb2.NotEnoughVespene
    NOT_ENOUGH_SUPPLY = error_pb2.NotEnoughFood
    NOT_ENOUGH_ENERGY = error_pb2.NotEnoughEnergy
    NOT_ENOUGH_LIFE = error_pb2.NotEnoughLife
    NOT_ENOUGH_CARGO_SPACE = error_pb2.NotEnoughRoomToLoadUnit
    TECH_MISSING = error_pb2.TechRequirementsNotMet
    NOT_ENOUGH_CHARGES = error_pb2.NotEnoughCharges
    UNDER_CONSTRUCTION = error_pb2.BuildingIsUnderConstruction
    NO_FREE_SLOT = error_pb2.CouldntAllocateUnit
    NOTHING_TO_CANCEL = error_pb2.CantFindCancelOrder
    MUST_TARGET_UNIT = error_pb2.MustTargetUnit
    INVALID_TARGET = error_pb2.CantTargetThatUnit
    TARGET_NOT_VISIBLE = error_pb2.MustTargetVisibleUnit
    OUT_OF_RANGE = error_pb2.TargetIsOutOfRange
    UNREACHABLE = error_pb2.CouldntReachTarget
    INVALID_LOCATION = error_pb2.CantBuildLocationInvalid
    TOO_CLOSE_TO_RESOURCES = error_pb2.CantBuildTooCloseToResources
    NO_CREEP = error_pb2.CantBuildTooFarFromCreepSource
    NO_POWER = error_pb2.CantBuildTooFarFromBuildPowerSource
    LOCATION_NOT_VISIBLE = error_pb2.CantSeeBuildLocation
    NEEDS_GEYSER = error_pb2.CantBuildOnThat
