import asyncio

import numpy as np
import pytest

from broodmind_core.agent.spells.state import SPELL_FEATURE_COUNT
from minigames.catalog import find_scenarios
from minigames.episode import create_episode, needs_wave, start_wave, update_episode
from minigames.live import create_scenario_backend, play_scenario
from minigames.live_training import LiveScenarioEnv
from minigames.policies import ScriptedController
from minigames.runner import ScenarioRunner
from minigames.vector_env import ScenarioConfig, ScenarioVectorEnv
from tests.support import raises_user_error


def load_scenario(name, **overrides):
    (scenario,) = find_scenarios(name)
    return type(scenario)(**scenario.model_dump() | overrides)


def play_live(scenario, controller, count=1):
    async def play():
        return [
            result
            async for result, _ in play_scenario(
                create_scenario_backend(scenario, "sim"), scenario, controller, count, 0
            )
        ]

    return asyncio.run(play())


def run_episode(env, select_actions, seed=0):
    """Return the last step of an episode."""
    env.reset(0, seed)
    while not (step := env.step(select_actions())).episodes:
        pass
    return step


@pytest.mark.parametrize(
    ("single_wave", "ally_count", "enemy_count", "loops", "expected"),
    [
        (False, 1, 5, 80, {"score": 29, "terminated": False, "truncated": False, "needs_wave": False}),
        (False, 2, 0, 80, {"score": 80, "waves_cleared": 1, "terminated": False, "needs_wave": True}),
        (False, 0, 0, 80, {"score": 78, "waves_cleared": 0, "waves_lost": 1, "terminated": True, "needs_wave": False}),
        (False, 2, 0, 2688, {"waves_cleared": 1, "terminated": False, "truncated": True, "needs_wave": False}),
        (False, 0, 8, 2688, {"score": -2, "terminated": True, "truncated": False}),
        (True, 2, 0, 2688, {"waves_cleared": 1, "terminated": True, "truncated": False}),
    ],
)
def test_episode_update(single_wave, ally_count, enemy_count, loops, expected):
    episode = create_episode(load_scenario("choke"))
    episode.single_wave = single_wave
    start_wave(episode)
    update_episode(episode, ally_count, enemy_count, loops)
    assert expected.items() <= (vars(episode) | {"needs_wave": needs_wave(episode)}).items()


def test_win_at_time_limit_terminates_and_one_step_earlier_truncates():
    def get_last_step(seed, **overrides):
        env = ScenarioVectorEnv(ScenarioConfig([load_scenario("choke", **overrides)], single_wave=True), 1)
        return run_episode(
            env, lambda: ScriptedController().select_choices(*env.get_features(), env.get_uniform_samples()), seed
        )

    seed = next(seed for seed in range(20) if get_last_step(seed).episodes[0].won)
    win_loop = get_last_step(seed).episodes[0].loops
    won, timed_out = get_last_step(seed, loops=win_loop), get_last_step(seed, loops=win_loop - 8)
    assert (won.terminated[0], won.truncated[0], won.episodes[0].won) == (True, False, True)
    assert (timed_out.terminated[0], timed_out.truncated[0], timed_out.episodes[0].won) == (False, True, False)


@pytest.mark.parametrize(("loops", "is_truncated"), [(64, True), (2688, False)])
def test_live_env_distinguishes_truncation_from_defeat(loops, is_truncated, monkeypatch):
    monkeypatch.setattr(
        "minigames.live_training.create_scenario_backend", lambda scenario, _: create_scenario_backend(scenario, "sim")
    )
    env = LiveScenarioEnv(load_scenario("choke", loops=loops))
    try:
        step = run_episode(env, lambda: np.zeros(1, int))
    finally:
        env.close()
    assert (step.terminated[0], step.truncated[0]) == (not is_truncated, is_truncated)


@pytest.mark.parametrize(
    ("ignored_command", "expected"),
    [("kill_unit", "ignored the debug command that kills units"), ("create_unit", "0 of 2 allied units")],
)
def test_ignored_debug_command_stops_episode(ignored_command, expected, monkeypatch):
    reset_wave = ScenarioRunner._reset_wave
    monkeypatch.setattr(
        ScenarioRunner,
        "_reset_wave",
        lambda *arguments: [command for command in reset_wave(*arguments) if not command.HasField(ignored_command)],
    )
    with raises_user_error(expected, "maps build --check"):
        play_live(load_scenario("choke"), ScriptedController())


@pytest.mark.parametrize("one_force_field", [True, False])
def test_force_field_limit_applies_in_engine_and_live(one_force_field):
    class AlwaysCast(ScriptedController):
        cast_count = 0

        def select_choices(self, features, action_mask, uniform_samples):
            self.cast_count += 1
            return np.ones(1, int)

    sentries = [{"unit": "Sentry", "count": 2, "energy": 200, "area": "A"}]
    scenario = load_scenario("choke", ours=sentries, loops=120, one_force_field=one_force_field)
    in_engine, live, env = AlwaysCast(), AlwaysCast(), ScenarioVectorEnv(ScenarioConfig([scenario]), 1)
    run_episode(env, lambda: in_engine.select_choices(*env.get_features(), None))
    play_live(scenario, live)
    for controller in (in_engine, live):
        assert controller.cast_count == 2 if one_force_field else controller.cast_count > 2


def test_live_and_engine_features_match():
    class RecordingRule(ScriptedController):
        def __init__(self):
            self.rows = []

        def select_choices(self, features, action_mask, uniform_samples):
            self.rows.extend(features[action_mask])
            return super().select_choices(features, action_mask, uniform_samples)

    scenario, live, in_engine = load_scenario("divide"), RecordingRule(), RecordingRule()
    assert all(result.waves_cleared for result in play_live(scenario, live, 3))
    env = ScenarioVectorEnv(ScenarioConfig([scenario]), 8)
    for slot in range(8):
        env.reset(slot, slot)
    while env.is_active.all():
        env.step(in_engine.select_choices(*env.get_features(), env.get_uniform_samples()))
    difference = np.mean(live.rows, axis=0) - np.mean(in_engine.rows, axis=0)
    assert difference.shape == (SPELL_FEATURE_COUNT,) and np.abs(difference).max() < 0.15
