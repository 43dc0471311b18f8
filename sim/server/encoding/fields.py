"""The field numbers of the protocol's messages, as enums that compiled code can use."""

import enum
from typing import Any

from s2clientprotocol import common_pb2, query_pb2, raw_pb2, sc2api_pb2


def _create_field_enum(message_class: Any) -> Any:
    descriptor = message_class.DESCRIPTOR
    return enum.IntEnum(descriptor.name, {field.name.upper(): field.number for field in descriptor.fields})


AbilitiesField = _create_field_enum(query_pb2.ResponseQueryAvailableAbilities)
AbilityField = _create_field_enum(common_pb2.AvailableAbility)
CommonField = _create_field_enum(sc2api_pb2.PlayerCommon)
EventField = _create_field_enum(raw_pb2.Event)
ObservationField = _create_field_enum(sc2api_pb2.Observation)
OrderField = _create_field_enum(raw_pb2.UnitOrder)
PassengerField = _create_field_enum(raw_pb2.PassengerUnit)
PlayerField = _create_field_enum(raw_pb2.PlayerRaw)
PointField = _create_field_enum(common_pb2.Point)
PowerSourceField = _create_field_enum(raw_pb2.PowerSource)
QueryField = _create_field_enum(query_pb2.ResponseQuery)
RallyField = _create_field_enum(raw_pb2.RallyTarget)
RawField = _create_field_enum(raw_pb2.ObservationRaw)
UnitField = _create_field_enum(raw_pb2.Unit)
