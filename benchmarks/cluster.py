"""Starts two Ray nodes on loopback, compares `evaluate` there with threads, and kills a node in the middle of a run.

python benchmarks/cluster.py
"""

import os
import sys
import tempfile
import threading
from pathlib import Path

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # both keep it on loopback
sys.path.insert(0, str(Path(__file__).parents[1]))

import pandas as pd
import ray
from ray.cluster_utils import Cluster

from bot.policy import load_policy
from learning.evaluation import evaluate
from learning.game_runner import MatchupDistribution
from learning.train import train
from match.opponents import find_opponent

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200 * 2**20}


def main():
    cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False})
    try:
        second = cluster.add_node(**NODE)
        policy, matchups = (
            load_policy("classic"),
            MatchupDistribution([find_opponent("very_easy")], ["Estuary", "Hollow"]),
        )
        configurations = {"1 thread": {"threads": 1}, "2 threads": {"threads": 2}, "Ray": {"ray": cluster.address}}
        games = {
            name: sorted(evaluate(policy, matchups, 40, 1, **call_options).game_results)
            for name, call_options in configurations.items()
        }
        print({name: played == games["1 thread"] for name, played in games.items()}, flush=True)
        threading.Timer(25, cluster.remove_node, [second, False]).start()
        with tempfile.TemporaryDirectory() as directory:
            train(directory, ray=cluster.address, minutes=0.9, validation_games=0)
            metrics = pd.read_csv(Path(directory) / "metrics.csv")
        print(metrics[["seconds", "games", "decisions_a_second", "win_rate"]].iloc[::4].round(2).to_string())
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    main()
