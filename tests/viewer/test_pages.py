import base64
import gzip
import json
import re
import shutil

import click
import pytest
from playwright.sync_api import expect, sync_playwright

from broodmind_core.utils.outputs import lock_output
from cli import view
from cli.view import create_recorder
from tests.support import raises_user_error, run_broodmind
from tests.viewer.helpers import MARKUP, compress_game, create_game, invoke_command
from viewer.pages import render_game_page
from viewer.saved_game import read_saved_game


def load_game(path):
    return json.loads(gzip.decompress(read_saved_game(path)))


@pytest.fixture(scope="module")
def saved_game_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "game.json.gz"
    assert run_broodmind("--vs", "very_easy", "--map", "Hollow", "--save", path).returncode == 0
    return path


def test_page_embeds_whole_game_and_loads_no_resource(saved_game_path, tmp_path):
    assert invoke_command(view.watch, saved_game_path, "--out", tmp_path / "game.html").exit_code == 0
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    game = json.loads(gzip.decompress(base64.b64decode(re.search('COMPRESSED_GAME = "(.*?)"', page)[1])))
    assert game == load_game(saved_game_path) and game["about"]["result"] == "victory" and "://" not in page
    decision = game["frames"][50]["mind"]
    assert sum(decision["scores"]) == pytest.approx(1, abs=0.02)
    assert decision["action"] in decision["legal"] and 0 <= decision["win"] <= 1


def test_names_are_not_inserted_as_markup(tmp_path):
    page = render_game_page(compress_game(create_game(map=f"</script>{MARKUP}")), tmp_path)
    assert MARKUP not in page and "innerHTML" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_browser_plays_seeks_and_shows_markup_as_text(saved_game_path, tmp_path):
    game, errors = load_game(saved_game_path) | {"map": MARKUP}, []
    (tmp_path / "game.html").write_text(render_game_page(compress_game(game), saved_game_path), encoding="utf-8")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_context(offline=True).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "game.html").as_uri())
        expect(page.locator("#title")).to_contain_text(MARKUP)
        expect(page.locator("#clock")).not_to_contain_text("0:00 /")
        page.click("#play")
        page.eval_on_selector("#time", "slider => slider.value = 61")
        expect(page.locator("#clock")).to_contain_text("0:59 /")
        action_name = game["actions"][game["frames"][61]["mind"]["action"]]
        expect(page.locator(".selected")).to_contain_text(action_name.replace("_", " "))
        assert not errors and not page.locator("img").count()


def test_minigame_is_saved_with_effects(tmp_path):
    assert run_broodmind("minigame", "play", "combo", "--save", tmp_path / "combo").returncode == 0
    assert any(frame["spells"] for frame in load_game(tmp_path / "combo")["frames"])


def test_watch_replaces_only_unlocked_page_of_same_game(tmp_path):
    first, second, page_path = tmp_path / "first", tmp_path / "second", tmp_path / "game.html"
    for path in (first, second):
        path.write_bytes(compress_game(create_game(map=path.name)))
    for _ in range(2):
        assert invoke_command(view.watch, first, "--out", page_path).exit_code == 0
    page = page_path.read_bytes()
    with raises_user_error("already exists"):
        invoke_command(view.watch, second, "--out", page_path)
    with lock_output(page_path), raises_user_error("Another process"):
        invoke_command(view.watch, second, "--out", page_path, "--force")
    with raises_user_error("both the input and the output"):
        invoke_command(view.watch, first, "--out", first, "--force")
    assert page_path.read_bytes() == page and load_game(first)["map"] == "first"


def test_save_reserves_paths_until_command_ends(tmp_path):
    with click.Context(view.watch):
        recorder, paths = create_recorder(tmp_path / "game.gz", 2, False)
        with click.Context(view.watch), raises_user_error("Another process", "game-2.gz"):
            create_recorder(tmp_path / "game-2.gz", 1, True)
        recorder.save_game(paths[1])
    assert list(tmp_path.iterdir()) == [tmp_path / "game-2.gz"]
    with click.Context(view.watch), raises_user_error("already exists"):
        create_recorder(tmp_path / "game.gz", 2, False)


def test_long_series_does_not_overwrite_file_created_meanwhile(tmp_path):
    with click.Context(view.watch):
        recorder, paths = create_recorder(tmp_path / "game.gz", view.MAX_SAVED_GAMES, False)
        paths[-1].write_text("another command's game")
        with raises_user_error("already exists"):
            recorder.save_game(paths[-1])
    assert paths[-1].read_text() == "another command's game"
