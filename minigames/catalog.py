"""Resolving minigames and their controllers by name or path, and training and evaluating on them."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bot.controller import BUNDLED_DIRECTORY, Controller, NetworkController
from bot.network import Network
from broodmind_core.agent.spells.state import HIDDEN_SIZE
from broodmind_core.agent.spells.table import SPELL_BITS
from broodmind_core.gamedata.tables import UNIT_TYPE
from broodmind_core.utils.errors import UserError
from broodmind_core.utils.names import BUNDLED_PREFIX, find_bundled_name, find_name, suggest_names
from learning.env_spec import EnvSpec
from learning.evaluation import check_counts
from learning.settings import Backend, LearnerSettings, NameOrPath, convert_path
from maps.scenario import UNIT_NAMES, Scenario, list_bundled_scenarios, read_scenario
from minigames.layouts import LAYOUT_FAMILIES, generate_layout, generate_layouts
from minigames.policies import ControllerPolicy, NoSpellPolicy, RandomSpellPolicy, ScriptedController, SpellPolicy
from minigames.results import EpisodeResults
from minigames.simple import SimpleEnvSpec
from minigames.spells import SpellEnvSpec, play_episodes

SIMPLE_MINIGAMES = {
    "beacon": "Walk a Marine to a beacon, again and again.",
    "frozen_lake": "Cross a lake without falling in.",
}
LAYOUT_PATTERN = rf"({'|'.join(LAYOUT_FAMILIES)})_(\d{{1,9}})"
BASELINES = ("scripted", "random", "none")
SPELL_SETTINGS = {
    "minutes": 3,
    "hidden": [HIDDEN_SIZE, HIDDEN_SIZE],
    "gamma": 0.995,
    "learning_rate": 4e-3,
    "steps": 24,
    "batch_size": 256,
    "entropy": 0.003,
    "n_step": 16,
}
# The fraction of a run from scratch that imitates the scripted rule. Without imitation, one run in three converges to
# casting Storm on its own position.
IMITATION_FRACTION = 0.05
SIMPLE_SETTINGS = {
    "minutes": 0.3,
    "hidden": [64, 64],
    "gamma": 0.9,
    "learning_rate": 3e-3,
    "steps": 32,
    "entropy": 0.008,
    "n_step": 16,
    "validation_games": 32,
}


class MinigameSettings(LearnerSettings):
    minigame: NameOrPath = Field(description="A minigame's name, or the path of a scenario file.")
    preset: Literal["paper"] | None = Field(default=None, description="`paper` trains the paper's A3C on Atari-net.")
    game: Backend = "sim"


def get_descriptions() -> dict[str, str]:
    first_lines = {
        name: path.read_text(encoding="utf-8").partition("\n")[0][2:] for name, path in list_bundled_scenarios().items()
    }
    return (
        first_lines
        | dict.fromkeys(LAYOUT_FAMILIES, "Many generated layouts; evaluation uses others than training.")
        | SIMPLE_MINIGAMES
    )


def _find_bundled_minigame(spec: str) -> str | None:
    """Return the bundled minigame or generated layout that `spec` names, or None if `spec` is a path."""
    names = [*list_bundled_scenarios(), *LAYOUT_FAMILIES, *SIMPLE_MINIGAMES]
    if re.fullmatch(LAYOUT_PATTERN, name := spec.removeprefix(BUNDLED_PREFIX)):
        names.append(name)
    return find_bundled_name(spec, names, "minigame", Path.is_file)


def find_simple_minigame(spec: str) -> str | None:
    name = _find_bundled_minigame(spec)
    return name if name in SIMPLE_MINIGAMES else None


def _read_user_scenario(path: Path) -> Scenario:
    scenario = read_scenario(path)
    if not any(SPELL_BITS[group.unit_type] for group in scenario.ours):
        names = ", ".join(name for name in UNIT_NAMES if SPELL_BITS[UNIT_TYPE[name]])
        raise UserError(f"{path}: ours has no caster. Add one of: {names}.")
    return scenario


def find_scenarios(spec: str, unseen: bool = False) -> list[Scenario]:
    """Return the scenarios that `spec` names. With `unseen`, a family gives the layouts that training does not use."""
    if (name := _find_bundled_minigame(spec := convert_path(spec))) is None:
        if (path := Path(spec).expanduser()).exists() or path.suffix.lower() == ".toml":
            return [_read_user_scenario(path)]
        hint = suggest_names(spec, get_descriptions())
        raise UserError(f"Unknown minigame {spec!r}. {hint} Or give a scenario file's path.")
    if name in SIMPLE_MINIGAMES:
        raise UserError(f"{spec} is not a spell scenario. Choose from: {', '.join(list_bundled_scenarios())}.")
    if name in LAYOUT_FAMILIES:
        return generate_layouts(name, unseen)
    if match := re.fullmatch(LAYOUT_PATTERN, name):
        return [generate_layout(match[1], int(match[2]))]
    return [read_scenario(list_bundled_scenarios()[name])]


def _find_user_policy_file(path: Path) -> Path | None:
    return next((candidate for candidate in (path, path / "policy.npz") if candidate.is_file()), None)


def _list_bundled_controllers() -> dict[str, Path]:
    return {path.stem: path for path in BUNDLED_DIRECTORY.glob("*.npz")}


def _resolve_policy(spec: str) -> Path | str:
    """Return the name of a baseline, or the path of a controller's file."""
    controllers = _list_bundled_controllers()
    names = [*controllers, *BASELINES]
    if name := find_bundled_name(spec, names, "controller", lambda path: bool(_find_user_policy_file(path))):
        return controllers.get(name, name)
    if path := _find_user_policy_file(Path(spec).expanduser()):
        return path
    raise UserError(f"There is no controller {spec!r}. {suggest_names(spec, names)} Or give a file's path.")


def find_policy(spec: str | None, minigame: str) -> Network | str:
    """Return a baseline's name or a network. The default is the minigame's bundled controller, or else `varied`."""
    if not spec:
        name = minigame.removeprefix(BUNDLED_PREFIX).removeprefix("varied_")
        spec = BUNDLED_PREFIX + (find_name(name, _list_bundled_controllers()) or "varied")
    policy = _resolve_policy(convert_path(spec))
    return Network.load(policy) if isinstance(policy, Path) else policy


def _find_initial_policy_file(spec: str) -> Path:
    if isinstance(policy := _resolve_policy(spec), str):
        raise UserError(f"{policy} has no network to start from.")
    return policy


def make_controller(policy: Network | str) -> Controller | str | None:
    if isinstance(policy, Network):
        return NetworkController(policy)
    if policy == "scripted":
        return ScriptedController()
    return None if policy == "none" else policy


def make_player(policy: Network | str) -> SpellPolicy:
    if isinstance(policy, Network) and policy.task == "atari":
        from minigames.atari import AtariPolicy  # needs torch

        return AtariPolicy(policy)
    controller = make_controller(policy)
    if isinstance(controller, Controller):
        return ControllerPolicy(controller)
    return RandomSpellPolicy() if controller else NoSpellPolicy()


def evaluate(
    minigame: str, policy: str | None, episodes: int, seed: int = 0, threads: int | None = None
) -> EpisodeResults:
    check_counts(episodes=episodes, threads=threads)
    if name := find_simple_minigame(minigame):
        return SimpleEnvSpec(name).play(find_policy(policy, name), episodes, seed)
    scenarios = find_scenarios(minigame, unseen=True)
    return play_episodes(scenarios, make_player(find_policy(policy, minigame)), episodes, seed, threads)


def _make_env_spec(settings: MinigameSettings, minigame: str) -> EnvSpec:
    if name := find_simple_minigame(minigame):
        if settings.preset or settings.game != "sim":
            raise UserError(
                f"{name} trains in the simulator, with no preset. For the thesis's settings, see `experiment {name}`."
            )
        return SimpleEnvSpec(name)
    if settings.preset:
        from minigames.atari import AtariEnvSpec

        return AtariEnvSpec(find_scenarios(minigame)[0], settings.game)
    if settings.game != "sim":
        from minigames.live_training import LiveSpellEnvSpec

        return LiveSpellEnvSpec(find_scenarios(minigame)[:1])
    return SpellEnvSpec(find_scenarios(minigame))


def _get_defaults(requested: MinigameSettings) -> dict[str, Any]:
    from minigames.atari import PAPER_SETTINGS

    if requested.preset:
        return PAPER_SETTINGS
    if find_simple_minigame(requested.minigame):
        return SIMPLE_SETTINGS
    if requested.init or requested.game != "sim":
        return SPELL_SETTINGS
    return SPELL_SETTINGS | {"guided": IMITATION_FRACTION}


def train(
    minigame: str,
    out: str | Path,
    resume: bool = False,
    force: bool = False,
    on_status: Any = None,
    command: str = "",
    callback: Any = None,
    **overrides: Any,
) -> Path:
    """Train, and return the path of the best policy. `overrides` are fields of `MinigameSettings`."""
    from learning.run_files import POLICY_NAME
    from learning.run_lifecycle import open_run
    from learning.trainer import Trainer

    with open_run(MinigameSettings, Path(out), resume, force, overrides | {"minigame": minigame}, _get_defaults) as run:
        settings = run.settings
        if settings.algo == "bc":
            raise UserError("A minigame has no demonstrations to clone. Choose dqn, a3c or ppo.")
        spec = run.inputs.locate("minigame", settings.minigame)
        env_spec = _make_env_spec(settings, spec)
        if not _find_bundled_minigame(spec):
            run.inputs.add("minigame", settings.minigame, Path(spec).expanduser())
        initial_network = run.load_initial_network(_find_initial_policy_file)
        Trainer(env_spec, run, initial_network, callback=callback, command=command).train(on_status)
    return Path(out) / POLICY_NAME
