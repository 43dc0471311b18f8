"""Loading a user's TOML file into a validated pydantic model."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import suggest_names

MAX_FILE_BYTES = 2**20


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _list_keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    return [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", {})]


def validate_model[Model: StrictModel](model: type[Model], values: dict[str, Any], source: str) -> Model:
    """Build `model` from `values`. A validation error becomes a UserError that names `source` and the key."""
    try:
        return model(**values)
    except ValidationError as failure:
        error = min(failure.errors(), key=lambda item: item["type"] != "extra_forbidden")  # a typo explains the rest
        location = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in error["loc"])
        if error["type"] == "extra_forbidden":
            message = f"there is no such key. {suggest_names(str(error['loc'][-1]), _list_keys(model))}"
        else:
            message = error["msg"].removeprefix("Value error, ")
        raise UserError(f"{source}: {location}{': ' if location else ''}{message}") from None


def read_toml_table(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)  # a device or a pipe reports no size
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a TOML file.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except (ValueError, RecursionError) as error:  # TOMLDecodeError, or an integer over Python's digit limit
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def read_toml[Model: StrictModel](path: Path, model: type[Model]) -> Model:
    return validate_model(model, read_toml_table(path), str(path))
