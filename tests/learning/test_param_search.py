from types import SimpleNamespace

import numpy as np
import pytest

from bot.policy import load_policy
from broodmind_core.agent.actions import ACTION
from broodmind_core.agent.zerg.scripted.params import DEFAULT_PARAMS, SEARCH_STEPS, ScriptedParams
from broodmind_core.gamedata.tables import TERRAN, ZERG
from broodmind_core.utils.errors import UserError
from learning import league, param_search
from learning.game_runner import GameSummary, MatchupDistribution, VectorGameRunner
from learning.league_state import LeagueState
from learning.param_search import ParamDistribution
from learning.settings import Settings
from learning.train import train
from match.opponents import find_opponent

POOL = list(ScriptedParams.hints).index("opening_pool")


def test_the_scripted_policy_uses_the_given_parameters():
    def count_drones_at_pool(threshold):
        params = ParamDistribution.from_table({"zerg": {"opening_pool": threshold}})
        runner = VectorGameRunner(
            1, "full", MatchupDistribution([find_opponent("very_easy", "zerg")], ["Hollow"], get_scripted_params=params)
        )
        runner.start(0, 0)
        while (action := load_policy("scripted_full").select_actions(runner.observations, None))[0] != ACTION[
            "spawning_pool"
        ]:
            runner.step(action)
        return runner.games.matches["slots"]["agent"]["player"]["worker_count"][0, 0]

    assert count_drones_at_pool(12) == 12 < count_drones_at_pool(16)


def test_a_mirror_opponent_uses_its_own_parameters():
    early = param_search.make_mirror_opponent(ParamDistribution.from_table({"zerg": {"opening_pool": 12}}))
    runner = VectorGameRunner(1, "full", MatchupDistribution([early], ["Hollow"]))
    runner.start(0, 0)
    pools = runner.games.matches["slots"]["scripted_params"]["opening_pool"][0]
    assert pools.tolist() == pytest.approx([DEFAULT_PARAMS[ZERG, POOL], 12])


def test_the_search_updates_the_winning_parameter_for_the_played_race_only(monkeypatch):
    def fake_evaluate(_, matchups, games, seed, *__, **___):
        won = {
            n: matchups.get_scripted_params(n, ZERG)[POOL] > DEFAULT_PARAMS[ZERG, POOL]
            for n in range(seed, seed + games)
        }
        return SimpleNamespace(
            game_results=[GameSummary(n, "", "zerg", "", "victory" if won[n] else "defeat", 0) for n in won]
        )

    monkeypatch.setattr(param_search, "evaluate", fake_evaluate)
    parameter_changes = (
        param_search.run_generation(ParamDistribution(DEFAULT_PARAMS), MatchupDistribution([], []), 0, 0.0, Settings())[
            0
        ].values
        - DEFAULT_PARAMS
    ) / SEARCH_STEPS
    assert (
        parameter_changes[ZERG].argmax() == POOL
        and parameter_changes[ZERG, POOL] > 2 * np.delete(abs(parameter_changes[ZERG]), POOL).max()
    )
    assert not parameter_changes[TERRAN].any()


def test_train_refuses_search_minutes(tmp_path):
    with pytest.raises(UserError, match="search_minutes"):
        train(tmp_path / "run", search_minutes=1)


def test_a_league_stores_the_optimised_parameters(tmp_path, monkeypatch):
    monkeypatch.setattr(param_search, "PAIRS_PER_GENERATION", 4)
    quick = {"threads": 1, "parallel_games": 4, "validation_games": 0, "minutes": 0.02, "search_minutes": 1}
    league.league(tmp_path, vs=["twelve_pool"], maps=["Hollow"], **quick)
    found = ParamDistribution.from_table(LeagueState.load(tmp_path / "league.json").styles).values
    assert (found[ZERG] != DEFAULT_PARAMS[ZERG]).any() and (found[TERRAN] == DEFAULT_PARAMS[TERRAN]).all()
