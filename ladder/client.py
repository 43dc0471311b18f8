"""A client for AI Arena's web API. The token is sent only to the given server: links in responses are not followed."""

from __future__ import annotations

import hashlib
import math
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, ValidationError

from broodmind_core.utils import files
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import lock_output
from ladder.schema import BotRecord, Page, ParticipationRecord, Record
from match.archives import open_zip

DEFAULT_SERVER = "https://aiarena.net"
TOKEN_VARIABLE = "AIARENA_TOKEN"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
PAGE_SIZE, MAX_RECORDS = 100, 200_000
MAX_JSON_BYTES, MAX_DOWNLOAD_BYTES = 8 * 2**20, 256 * 2**20
MAX_SOCKET_TIMEOUT = 1e6  # seconds; a socket overflows on very large values
_DATA_MEMBER = re.compile(r"(?:data/)?(decisions/\w{1,64}/\d{1,64}\.npz|opponents/\w{1,64}\.json)", re.ASCII)


class AiArenaClient:
    def __init__(self, server: str = DEFAULT_SERVER, timeout: float = 60.0) -> None:
        if not (math.isfinite(timeout) and timeout > 0):
            raise UserError(f"timeout must be a finite number of seconds above 0, not {timeout}.")
        self.server, self.timeout = server.rstrip("/"), min(timeout, MAX_SOCKET_TIMEOUT)
        try:
            url = urlsplit(self.server)
        except ValueError as error:
            raise UserError(f"The server {server} is not a valid URL ({error}).") from None
        if url.scheme != "https" and not (url.scheme == "http" and url.hostname in LOOPBACK_HOSTS):
            raise UserError(f"The server must start with https://, so that the token is encrypted. It is {server}.")
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise UserError(
                f"Set {TOKEN_VARIABLE} to your API token, and nothing else. It is shown at {self.server}/profile/token/"
            )
        self.session = requests.Session()
        self.session.auth = self._add_token

    def _add_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Token {self._token}"
        return request

    def _describe_status(self, response: requests.Response, body: bytes, path: str) -> str:
        causes = {
            400: "It refused the request",
            401: f"It does not accept the token in {TOKEN_VARIABLE}",
            403: f"The token in {TOKEN_VARIABLE} is wrong, or the bot is someone else's",
            404: f"It has nothing at {path} for this account. Check the id",
            413: "The zip is too large",
        }
        default_cause = "This is a server error. Try again later" if response.status_code >= 500 else "Check --server"
        message = f"{self.server} answered {response.status_code}. {causes.get(response.status_code, default_cause)}."
        if "json" in response.headers.get("Content-Type", ""):
            details = body.decode(errors="replace").replace(self._token, "***")[:300]
            message += " " + " ".join(details.split())
        return message

    def _send_request(self, method: str, path: str, max_bytes: int = MAX_JSON_BYTES, **options: Any) -> bytes:
        """Return the decoded response body, which may have at most `max_bytes`."""
        url, body = f"{self.server}/api/{path}/", bytearray()
        try:  # requests drops the token on a redirect to another host
            with self.session.request(
                method, url, timeout=self.timeout, allow_redirects=method == "GET", stream=True, **options
            ) as response:
                for chunk in response.iter_content(2**16):
                    body += chunk
                    if len(body) > max_bytes:
                        raise UserError(f"The response from {url} is over the limit of {max_bytes // 2**20} MB.")
        except requests.Timeout:
            raise UserError(f"{self.server} did not answer within {self.timeout:g} seconds. Try again later.") from None
        except requests.RequestException as error:
            raise UserError(
                f"{self.server} could not be reached ({type(error).__name__}). Check the address and the network."
            ) from None
        if response.status_code != 200:
            raise UserError(self._describe_status(response, bytes(body), path))
        return bytes(body)

    def get_record[Model: BaseModel](self, model: type[Model], path: str, **query: Any) -> Model:
        try:
            return model.model_validate_json(self._send_request("GET", path, params=query))
        except ValidationError as failure:
            error = failure.errors(include_input=False)[0]
            details = ": ".join(map(str, [*error["loc"], error["msg"]]))
            raise UserError(
                f"{self.server} does not answer as AI Arena does at {path} ({details}). Check --server."
            ) from None

    def list_records[Model: Record](self, model: type[Model], path: str, **query: Any) -> Iterator[Model]:
        """Yield the records newest first. One that a new match moves to the next page is yielded once."""
        seen_ids, offset = set[int](), 0
        while offset < MAX_RECORDS:
            page = self.get_record(Page[model], path, **query, ordering="-id", limit=PAGE_SIZE, offset=offset)  # type: ignore[valid-type]
            new_records: list[Model] = [record for record in page.results if record.id not in seen_ids]  # type: ignore[attr-defined]
            yield from new_records
            if not (page.next and new_records):
                return
            seen_ids.update(record.id for record in new_records)
            offset += len(page.results)

    def get_bot(self, bot_id: int) -> BotRecord:
        return self.get_record(BotRecord, f"bots/{bot_id}")

    def upload_zip(self, bot_id: int, content: bytes) -> str:
        """Send the zip once, verify its MD5 hash on the server, and return the bot's name."""
        self._send_request("PATCH", f"bots/{bot_id}", files={"bot_zip": ("broodmind.zip", content, "application/zip")})
        bot = self.get_bot(bot_id)
        if bot.bot_zip_md5hash != hashlib.md5(content, usedforsecurity=False).hexdigest():
            raise UserError(f"{self.server} answered 200, but the bot's zip has another hash. Upload it on the site.")
        return bot.name

    def download_match_log(self, bot_id: int, match_id: int) -> bytes:
        participations = self.list_records(ParticipationRecord, "match-participations", bot=bot_id, match=match_id)
        if (participation := next(participations, None)) is None:
            raise UserError(f"Bot {bot_id} did not play in match {match_id}.")
        if not participation.match_log:
            raise UserError(f"The site has no log of match {match_id} for this account. Old logs are deleted.")
        return self._send_request("GET", f"match-participations/{participation.id}/match-log", MAX_DOWNLOAD_BYTES)

    def download_data(self, bot_id: int, output_directory: Path) -> int:
        """Add the bot's opponent histories and decisions to `output_directory`, and return the number of games."""
        with lock_output(output_directory):
            if not self.get_bot(bot_id).bot_data:
                raise UserError(
                    f"Bot {bot_id} has no data that this account may read. Is its data enabled on the site?"
                )
            content = self._send_request("GET", f"bots/{bot_id}/data", MAX_DOWNLOAD_BYTES)
            with open_zip(content, "The bot's data on the site") as archive:
                members = {match[1]: name for name in archive.namelist() if (match := _DATA_MEMBER.fullmatch(name))}
                for relative_path, name in members.items():
                    with archive.open(name) as source, files.open_atomic(output_directory / relative_path) as target:
                        shutil.copyfileobj(source, target)
        return sum(relative_path.endswith(".npz") for relative_path in members)
