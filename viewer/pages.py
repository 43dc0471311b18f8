"""Assembles HTML pages from the assets in this directory."""

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
MAX_HEAD_BYTES = 1000


def read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash_paths(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"\0".join(os.fsencode(path.resolve()) for path in paths)).hexdigest()[:16]


def render_page(title: str, body: str, sources: Sequence[Path]) -> str:
    """Return a page that can load no external resource. `title` and `body` are HTML, generated from `sources`."""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">'
        f'<meta name="broodmind-sources" content="{_hash_paths(sources)}">'
        f"<title>{title}</title><style>{read_asset('page.css')}</style>{body}</html>"
    )


def is_page_for(path: Path, sources: Sequence[Path]) -> bool:
    """Return whether `path` is a Broodmind page that records `sources`, or that records no sources (release 1.0)."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(MAX_HEAD_BYTES).decode(errors="replace")
    match = re.search(r'"broodmind-sources" content="(\w+)"', head)
    return "<title>Broodmind " in head and (match is None or match[1] == _hash_paths(sources))


def render_game_page(compressed_game: bytes, source: Path) -> str:
    """The game is embedded as base64, and the script inserts its strings as text, so none can become markup."""
    script = f'const COMPRESSED_GAME = "{base64.b64encode(compressed_game).decode()}";\n{read_asset("watch.js")}'
    return render_page("Broodmind game", f"{read_asset('watch.html')}<script>{script}</script>", [source])
