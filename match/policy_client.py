"""Running a policy as a client of a proxied game, through the BotAI."""

import traceback
from collections.abc import Sequence

import aiohttp
from loguru import logger
from sc2.client import Client
from sc2.data import Race
from sc2.player import Bot

from bot.policy import Policy
from bot.sc2_internals import join_and_play
from bot.zerg import Broodmind, Listener
from broodmind_core.utils.errors import UserError
from match.proxy import LadderProxy
from sim.server.websocket import get_server_url


async def run_policy(proxy: LadderProxy, policy: Policy, listeners: Sequence[Listener] = ()) -> None:
    """Run `policy` in this process through one game. This fills `proxy.report`."""
    logger.disable("sc2")  # python-sc2 logs to standard output
    bot = Broodmind(policy, proxy.game.session.seed, listeners)
    async with proxy.serve(), aiohttp.ClientSession() as session:
        async with session.ws_connect(get_server_url(proxy.port), max_msg_size=0) as socket:
            try:
                await join_and_play(Bot(Race.Zerg, bot, "Broodmind"), Client(socket))
            except UserError:
                raise
            except Exception:  # after the game is over, this is only the closed socket
                proxy.report.log = traceback.format_exc().encode()
            await proxy.finish(f"The policy stopped at game loop {proxy.game.session.loop}, before the game was over.")
