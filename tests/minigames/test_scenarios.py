import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.controller import NetworkController
from bot.policy import find_policy_file
from broodmind_core.utils.errors import UserError
from maps.scenario import Scenario, list_bundled_scenarios
from minigames.catalog import evaluate, find_policy, find_scenarios, train
from minigames.policies import RandomSpellPolicy
from minigames.spells import play_episodes
from minigames.vector_env import ScenarioConfig, ScenarioVectorEnv
from tests.support import raises_user_error, run_broodmind, run_broodmind_json

CHOKE = list_bundled_scenarios()["choke"].read_text()


def get_mean_score(minigame, policy, episode_count):
    return evaluate(minigame, policy, episode_count).summary()["mean_score"]


@given(st.integers(0, len(CHOKE)), st.integers(0, 30), st.text('#.ABX"=[]\n -09z', max_size=5))
def test_edited_scenario_is_refused_or_playable(tmp_path_factory, offset, deleted_count, inserted):
    path = tmp_path_factory.mktemp("edited") / "mine.toml"
    path.write_text(CHOKE[:offset] + inserted + CHOKE[offset + deleted_count :])
    try:
        assert len(evaluate(str(path), "random", 1).episodes) == 1
    except UserError as error:
        assert "mine.toml" in str(error)


@given(
    st.sampled_from(["Sentry", "HighTemplar", "Ravager", "Infestor"]),
    st.sampled_from(["Baneling", "BroodLord", "LurkerMPBurrowed", "Medivac", "Probe", "Ultralisk"]),
    st.sampled_from([1, 100]),
    st.sampled_from([(1, 1), (44, 1), (1, 36), (44, 36)]),
)
def test_scenario_at_size_limits_is_playable(caster, enemy, count, size):
    (width, height), group = size, {"count": count, "area": (0, 0, *size)}
    ours, theirs = [group | {"unit": caster, "energy": 200}], [group | {"unit": enemy}]
    scenario = Scenario(walls=("." * width + "\n") * height, ours=ours, theirs=theirs, loops=80)
    (result,) = play_episodes([scenario], RandomSpellPolicy(), 1).episodes
    assert -count * (result.waves_cleared + 1) <= result.score <= 10 * count * (result.waves_cleared + 1)


@pytest.mark.parametrize("name", ["choke", "divide", "combo", "varied_bile", "varied_fungal"])
def test_bundled_controller_outscores_no_spells(name):
    assert get_mean_score(name, None, 60) > 1.5 * get_mean_score(name, "none", 60)


def test_results_are_independent_of_thread_count():
    assert evaluate("combo", "scripted", 20, threads=1) == evaluate("combo", "scripted", 20, threads=3)


def test_sentry_with_spare_energy_casts_one_force_field_per_wave():
    env, cast_count = (
        ScenarioVectorEnv(ScenarioConfig(find_scenarios("choke"), skips_features=True, single_wave=True), 1),
        0,
    )
    env.reset(0, 0)
    env.games.get_game(0)["units"]["energy"] = 200
    while env.is_active[0]:
        env.cast_at(True, 29.5, 26.5)
        cast_count += 1
    assert cast_count == 2


def test_training_learns_from_rewards(tmp_path):
    """Imitation of the scripted policy is disabled, since it wins without any reward."""

    def train_and_evaluate(name, games):
        path = train("choke", tmp_path / name, games=games, guided=0.0, threads=1, validation_games=0, minutes=600)
        return evaluate("choke", str(path), 100, threads=1).win_rate

    assert train_and_evaluate("trained", 3000) > max(0.5, train_and_evaluate("initial", 1) + 0.3)


def test_macro_policy_is_refused_as_controller():
    with raises_user_error("not a spell controller"):
        NetworkController(find_policy(str(find_policy_file("classic")), "choke"))


def test_bundled_beacon_policy_approaches_scripted_score():
    assert get_mean_score("beacon", None, 16) > 0.9 * get_mean_score("beacon", "scripted", 16)


def test_built_map_passes_self_check_and_plays(simulator_installation):
    process = run_broodmind("maps", "build", "combo", "--check", SC2PATH=simulator_installation)
    assert process.returncode == 0, process.stdout + process.stderr
    assert [line.split()[0] for line in process.stdout.splitlines() if line.startswith("  ")] == ["ok"] * 5
    (summary,) = run_broodmind_json("minigame", "play", "combo", "--episodes", 2, SC2PATH=simulator_installation)
    assert summary["win_rate"] > 0 and summary["simulated"]


@pytest.mark.parametrize("unit", ["Zealot", "Ghost"])
def test_scenario_needs_a_caster_of_the_spell_table(unit, tmp_path):
    (path := tmp_path / "mine.toml").write_text(CHOKE.replace("Sentry", unit))
    with raises_user_error("mine.toml", "no caster", "Ravager, Infestor", "Sentry"):
        find_scenarios(str(path))
