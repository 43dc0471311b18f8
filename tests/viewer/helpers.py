import base64
import gzip
import json

from click.testing import CliRunner

MARKUP = "<img src=x onerror=alert(1)>"


def create_frame(**overrides):
    frame = {"loop": 0, "units": [1, 104, 1, 800, 900, 100, 100, 1], "spells": [], "curves": {"Workers": 12}}
    return frame | {"shading": [200 * 200, 2]} | overrides


def create_game(**overrides):
    terrain = {"width": 200, "ground": base64.b64encode(b"\1" * 200 * 200).decode()}
    game = {"format_version": 1, "map": "Flat", "terrain": terrain, "types": {"104": ["Drone", 0.38, False]}}
    return game | {"frames": [create_frame()], "about": {}} | overrides


def compress_game(game):
    return gzip.compress(json.dumps(game).encode())


def invoke_command(command, *arguments):
    """Run a click command in this process. A UserError propagates."""
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
