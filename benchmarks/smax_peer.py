"""Prints SMAX's game loops per CPU second on one fight, at its best batch size. `skirmish.py` runs it."""

import sys
import time

import jax
import jax.numpy as jnp
from jaxmarl import make
from jaxmarl.environments.smax import map_name_to_scenario

LOOPS_PER_STEP, STEPS = 11.2, 200


def measure_speed(env, batch_size):
    def step(carry, key):
        state, _ = carry
        action_key, step_key = jax.random.split(key)
        action_masks = jax.vmap(env.get_avail_actions)(state)
        sampled = jax.random.categorical(action_key, jnp.log(jnp.stack([action_masks[agent] for agent in env.agents])))
        actions = dict(zip(env.agents, sampled, strict=True))
        observations, state, *_ = jax.vmap(env.step)(jax.random.split(step_key, batch_size), state, actions)
        return (state, observations), None

    observations, state = jax.vmap(env.reset)(jax.random.split(jax.random.PRNGKey(0), batch_size))
    run = jax.jit(lambda keys: jax.lax.scan(step, (state, observations), keys)[0])
    keys = jax.random.split(jax.random.PRNGKey(1), STEPS)
    jax.block_until_ready(run(keys))
    runs, start_time = 0, time.process_time()
    while time.process_time() - start_time < 1.5:
        runs += 1
        jax.block_until_ready(run(keys))
    return runs * STEPS * batch_size * LOOPS_PER_STEP / (time.process_time() - start_time)


if __name__ == "__main__":
    env = make("HeuristicEnemySMAX", scenario=map_name_to_scenario(sys.argv[1]))
    print(max(measure_speed(env, batch_size) for batch_size in ((16, 48) if sys.argv[1] == "3m" else (4, 16))))
