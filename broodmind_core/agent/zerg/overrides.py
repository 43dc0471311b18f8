"""Cases in which the `full` executor replaces the policy's action. They are too rare in training to be learned."""

from broodmind_core.agent.actions import MAX_SUPPLY, Action, is_purchase
from broodmind_core.agent.enemy_memory import get_enemy_race
from broodmind_core.agent.features import Feature, Observation
from broodmind_core.agent.state import Agent
from broodmind_core.agent.zerg.assessment import (
    NO_ACTION,
    can_save_for,
    count_pending,
    count_ready,
    count_total,
    expects_air,
    expects_air_or_cloak,
    expects_hidden_tech,
    takes_needed_defender,
)
from broodmind_core.utils.records import Record

MAX_FORCED_SPORES = 2.0  # any more are the policy's choice
FINISHING_FLYER_COUNT = 3
ACTIONS_TOWARDS_FLYERS = (Action.MUTALISK, Action.SPIRE, Action.LAIR)
ACTIONS_THAT_FREE_SUPPLY = (Action.SPORE_CRAWLER, Action.SPINE_CRAWLER)  # each consumes a Drone


class DetectionTiming(Record):
    spore_count: float  # against cloak or hidden tech
    workers_per_spore: float
    hidden_tech_start: float  # seconds
    hidden_tech_end: float
    lair_workers: float  # from which a Lair and an Overseer are due against cloak


def _define_timing(*values: float) -> DetectionTiming:
    return DetectionTiming(**dict(zip(DetectionTiming.hints, values, strict=True)))


DETECTION_TIMINGS = [  # by the enemy's race
    DetectionTiming(),
    _define_timing(2, 1.45, 222, 395, 20),
    _define_timing(2, 3.3, 233, 385, 26),
    _define_timing(1, 3.56, 232, 387, 20),
]


def _get_spore_target(agent: Agent, observation: Observation) -> float:
    timing, worker_count = DETECTION_TIMINGS[get_enemy_race(agent)], agent.player.worker_count
    if expects_air_or_cloak(agent, observation):
        target = MAX_FORCED_SPORES if expects_air(agent, observation) else timing.spore_count
        return min(target, (worker_count - 8) / timing.workers_per_spore)
    if expects_hidden_tech(agent, observation, timing.hidden_tech_start, timing.hidden_tech_end):
        return min(timing.spore_count, (worker_count - 18) / 3)
    return 0.0


def find_due_detector(agent: Agent, observation: Observation) -> int:
    """Return the next purchase towards detection: Spore Crawlers on suspicion, and an Overseer once cloak is seen."""
    lacks_spore = count_total(agent, Action.SPORE_CRAWLER) + 0.5 < _get_spore_target(agent, observation)
    if lacks_spore and can_save_for(agent, Action.SPORE_CRAWLER):
        return Action.SPORE_CRAWLER
    if observation.features[Feature.ENEMY_CLOAKED] == 0 or count_total(agent, Action.OVERSEER):
        return NO_ACTION
    has_few_workers = agent.player.worker_count < DETECTION_TIMINGS[get_enemy_race(agent)].lair_workers
    if has_few_workers or expects_air(agent, observation):  # against air, a Lair would delay the Queens
        return NO_ACTION
    if can_save_for(agent, Action.OVERSEER):
        return Action.OVERSEER
    return Action.LAIR if can_save_for(agent, Action.LAIR) else NO_ACTION


def override_for_detection(agent: Agent, observation: Observation, action: int) -> int:
    """Nothing is bought before the next detector, and an attack waits for an Overseer that is on the way."""
    detector = find_due_detector(agent, observation)
    if detector != NO_ACTION and observation.action_mask[detector]:
        return detector
    if detector != NO_ACTION and is_purchase(action):
        return Action.WAIT
    is_on_the_way = (
        detector != NO_ACTION or count_pending(agent, Action.LAIR) + count_pending(agent, Action.OVERSEER) > 0
    )
    needs_overseer = observation.features[Feature.ENEMY_CLOAKED] > 0 and not count_ready(agent, Action.OVERSEER)
    return Action.WAIT if action == Action.ATTACK and needs_overseer and is_on_the_way else action


def override_for_finishing(agent: Agent, observation: Observation, action: int) -> int:
    """Make Mutalisks to end a won game, when all of the enemy's remaining structures have flown out of reach."""
    if not agent.enemy.has_only_flying_structures or count_total(agent, Action.MUTALISK) >= FINISHING_FLYER_COUNT:
        return action
    for step in ACTIONS_TOWARDS_FLYERS:
        if observation.action_mask[step]:
            return step
    if agent.player.supply_used <= MAX_SUPPLY - 2 * FINISHING_FLYER_COUNT:
        return action
    for step in ACTIONS_THAT_FREE_SUPPLY:
        if observation.action_mask[step]:
            return step
    return Action.WAIT if count_total(agent, Action.SPIRE) else action


def override_for_worker_defense(agent: Agent, action: int) -> int:
    return Action.WAIT if is_purchase(action) and takes_needed_defender(agent, action) else action


def override_action(agent: Agent, observation: Observation, action: int) -> int:
    """Return the legal action to execute for the legal `action`."""
    if not agent.config.uses_automation:
        return action
    action = override_for_detection(agent, observation, override_for_worker_defense(agent, action))
    return override_for_finishing(agent, observation, action)
