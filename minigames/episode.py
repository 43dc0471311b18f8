"""The rules of a scenario episode: waves, score, termination and the Force Field limit.

The engine compiles these functions (`kernels.py`), and `ScenarioRunner` calls them uncompiled on a live game.
"""

from broodmind_core.agent.spells.table import SPELL_NAMES
from broodmind_core.utils.records import Record
from maps.scenario import Scenario

STEP_LOOPS = 8  # between the decisions of a controller
FORCE_FIELD_SPELL = SPELL_NAMES.index("force_field")


class EpisodeState(Record):
    # Parameters.
    max_loops: int
    single_wave: bool  # clearing the first wave terminates the episode
    kill_score: float
    loss_score: float
    one_force_field: bool
    wave_ally_count: int
    wave_enemy_count: int
    # Progress.
    score: float
    waves_cleared: int
    waves_lost: int
    ally_count: int
    enemy_count: int
    terminated: bool
    truncated: bool  # by `max_loops`; never set together with `terminated`


def create_episode(scenario: Scenario) -> EpisodeState:
    return EpisodeState(
        max_loops=scenario.loops,
        kill_score=scenario.kill,
        loss_score=scenario.loss,
        one_force_field=scenario.one_force_field,
        wave_ally_count=sum(group.count for group in scenario.ours),
        wave_enemy_count=sum(group.count for group in scenario.theirs),
    )


def start_wave(episode: EpisodeState) -> None:
    """Record that both armies have been replaced by new units."""
    episode.ally_count, episode.enemy_count = episode.wave_ally_count, episode.wave_enemy_count


def update_episode(episode: EpisodeState, ally_count: int, enemy_count: int, elapsed_loops: int) -> None:
    """Score the deaths since the last update. `elapsed_loops` counts from the first wave's spawn."""
    kill_count, loss_count = episode.enemy_count - enemy_count, episode.ally_count - ally_count
    episode.score += episode.kill_score * kill_count + episode.loss_score * loss_count
    episode.ally_count, episode.enemy_count = ally_count, enemy_count
    if ally_count == 0:
        episode.waves_lost += 1
        episode.terminated = True
    elif enemy_count == 0:
        episode.waves_cleared += 1
        episode.terminated = episode.single_wave
    episode.truncated = not episode.terminated and elapsed_loops >= episode.max_loops


def is_done(episode: EpisodeState) -> bool:
    return episode.terminated or episode.truncated


def needs_wave(episode: EpisodeState) -> bool:
    return episode.enemy_count == 0 and not is_done(episode)


def exhausts_caster(episode: EpisodeState, spell: int) -> bool:
    """Return whether a unit that casts `spell`, an index into `SPELL_NAMES`, may not cast again in this wave."""
    return episode.one_force_field and spell == FORCE_FIELD_SPELL
