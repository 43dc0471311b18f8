"""Capturing a map from a running game."""

from pathlib import Path

from s2clientprotocol import sc2api_pb2 as api
from sc2.bot_ai import BotAI
from sc2.data import Race
from sc2.player import Bot, Computer

from bot.sc2_internals import send_request
from maps.capture import save_capture
from match.backends import GameBackend
from match.play import create_game, translate_connection_errors


async def capture_map(backend: GameBackend, output_directory: Path) -> None:
    with translate_connection_errors():
        async with backend.open() as controller:
            client = await create_game(controller, backend, [Bot(Race.Terran, BotAI()), Computer(Race.Zerg)], 0)
            await client.join_game("Broodmind", Race.Terran)
            all_tables = dict.fromkeys(("ability_id", "unit_type_id", "upgrade_id", "buff_id", "effect_id"), True)
            data = (await send_request(client, data=api.RequestData(**all_tables))).data
            game_info = (await send_request(client, game_info=api.RequestGameInfo())).game_info
            save_capture(output_directory, data, game_info, (await client.observation()).observation)
