"""Map paths and process handling on each platform that python-sc2 supports, against a fake game."""

import asyncio
import os
import shlex
import sys
from pathlib import Path

import aiohttp
import psutil
import pytest
from aiohttp.test_utils import TestServer as LoopbackServer
from sc2 import paths, sc2process
from sc2.controller import Controller

from match.backends import select_backend
from match.diagnostics import FAULT, check_game
from match.play import create_game
from tests.match import fake_game
from tests.support import raises_user_error


def write_script(path, command):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)


@pytest.fixture
def install_fake_game(tmp_path, monkeypatch):
    """Return a function that installs the fake game for a platform, under a relative SC2PATH, and returns its map."""

    def install(platform):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("SC2PATH", "game")
        for name in ("WINE", "SC2CLIENTHOST", "SC2SERVERHOST"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(paths, "PF", platform)
        directory = tmp_path / "game"
        executable = directory / "Versions" / "Base75689" / paths.BINPATH[platform]
        write_script(executable, f'exec {shlex.join([sys.executable, fake_game.__file__])} "$@"')
        # python-sc2 caches its `Paths` for the life of the interpreter.
        launch_paths = type("Paths", (), {"BASE": directory, "EXECUTABLE": executable, "CWD": directory})
        monkeypatch.setattr(sc2process, "Paths", launch_paths)
        (map_path := directory / "Maps" / "Ladder" / "AbyssalReefLE.SC2Map").parent.mkdir(parents=True)
        map_path.touch()
        return map_path

    return install


@pytest.mark.parametrize("platform", ["Linux", "Windows", "Darwin", "WSL1", "WSL2", "WineLinux"])
def test_invalid_map_path_error_names_path_sent(platform, install_fake_game):
    map_path = install_fake_game(platform)
    expected = map_path if platform in ("Linux", "Windows", "Darwin") else Path("Ladder/AbyssalReefLE.SC2Map")
    sent_messages = []

    async def request_game():
        async with LoopbackServer(fake_game.create_application()) as server, aiohttp.ClientSession() as session:
            socket = await session.ws_connect(server.make_url("/sc2api"))
            send_bytes = socket.send_bytes
            socket.send_bytes = lambda message: sent_messages.append(message) or send_bytes(message)
            await create_game(Controller(socket, None), select_backend("sc2", None), [], 0)

    with raises_user_error(f"the map {expected} (InvalidMapPath)"):
        asyncio.run(request_game())
    assert fake_game.api.Request.FromString(sent_messages[0]).create_game.local_map.map_path == str(expected)


@pytest.mark.parametrize("name", ["Abyssal Reef LE", "AbyssalReefLE.SC2Map", "abyssalreefle.sc2map"])
def test_map_name_ignores_case_spaces_and_extension(name, install_fake_game):
    map_path = install_fake_game("Linux")
    assert Path(select_backend("auto", name).map).absolute() == map_path


def test_unknown_map_error_names_directory_and_closest_name(install_fake_game):
    install_fake_game("Linux")
    with raises_user_error(Path("game/Maps"), "Did you mean AbyssalReefLE?"):
        select_backend("auto", "Abysal Reef")


async def find_launched_processes(data_directory):
    """Launch and stop the game. Return the processes that had `data_directory` as an argument."""
    async with select_backend("sc2", None).open() as controller:
        await controller.ping()
        processes = psutil.process_iter(["cmdline"])
        return [process for process in processes if data_directory in (process.info["cmdline"] or ())]


def has_exited(process):
    try:
        process.wait(timeout=5)
    except psutil.TimeoutExpired:
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("platform", ["Linux", "WineLinux"])
def test_cleanup_stops_game_without_running_wineserver(platform, install_fake_game, tmp_path, monkeypatch):
    install_fake_game(platform)
    write_script(tmp_path / "bin" / "wineserver", f"touch {shlex.quote(str(tmp_path / 'wineserver_ran'))}")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if platform == "WineLinux":
        write_script(tmp_path / "bin" / "wine", 'shift 4; "$@" &')  # like `wine start /d DIR /unix`, it detaches
        monkeypatch.setenv("WINE", str(tmp_path / "bin" / "wine"))
    (process,) = asyncio.run(find_launched_processes(str(tmp_path / "game")))
    assert has_exited(process) and not (tmp_path / "wineserver_ran").exists()


@pytest.mark.parametrize(
    ("set_name", "missing_name"), [("SC2CLIENTHOST", "SC2SERVERHOST"), ("SC2SERVERHOST", "SC2CLIENTHOST")]
)
def test_wsl2_without_host_variable_is_refused_before_launch(set_name, missing_name, install_fake_game, monkeypatch):
    install_fake_game("WSL2")
    monkeypatch.setenv(set_name, "127.0.0.1")
    with raises_user_error(f"WSL2 without {missing_name}"):
        asyncio.run(find_launched_processes(""))
    backend = select_backend("auto", None)
    assert backend.name == "sim" and f"without {missing_name}" in backend.fallback_reason
    assert [result.check for result in check_game() if result.status == FAULT] == ["WSL2"]
    monkeypatch.setenv(missing_name, "127.0.0.1")
    assert select_backend("auto", None).name == "sc2"
