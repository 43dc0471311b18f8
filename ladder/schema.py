"""The fields of AI Arena's API responses that Broodmind reads. Other fields are ignored."""

from typing import Annotated

from pydantic import BaseModel, FailFast


class Record(BaseModel):
    id: int


class Page[Model](BaseModel):
    next: str | None = None
    results: Annotated[list[Model], FailFast()]


class RaceRecord(BaseModel):
    label: str


class BotRecord(Record):
    name: str
    plays_race: RaceRecord | None = None
    bot_zip_md5hash: str | None = None
    bot_data: str | None = None


class MapRecord(Record):
    name: str


class ResultRecord(BaseModel):
    created: str
    bot1_name: str
    bot2_name: str


class MatchRecord(Record):
    map: int
    result: ResultRecord | None = None


class ParticipationRecord(Record):
    match: int
    participant_number: int
    result: str | None = None  # null until the match has finished
    result_cause: str | None = None
    resultant_elo: int | None = None
    match_log: str | None = None
