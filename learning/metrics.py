"""The columns of a run's `metrics.csv`. Those after the first three are also TensorBoard scalars."""

METRIC_DESCRIPTIONS = {
    "seconds": "Training time so far, in seconds, summed over resumptions.",
    "games": "Training episodes finished so far.",
    "decisions": "Environment steps so far. While learning from demonstrations, the number of rows sampled.",
    "decisions_a_second": "Decisions per second since the previous row.",
    "win_rate": "Fraction of the last 200 training episodes that were won.",
    "score": "Mean final score of the last 200 training episodes.",
    "loops": "Mean length of the last 200 training episodes, in game loops.",
    "loss": "Total loss of the last minibatch (DQN and behaviour cloning).",
    "epsilon": "Probability of a uniformly random legal action (DQN).",
    "agreement": "Fraction of the last minibatch where the greedy action is the demonstrated one (behaviour cloning).",
    "value_loss": "Mean squared error of the value estimate on the last minibatch (PPO).",
    "entropy": "Policy entropy in nats on the last update (PPO and A3C).",
    "validation_win_rate": "Win rate on the fixed validation games.",
    "validation_merit": "The score that selects `policy.npz`: the validation win rate, or the mean score in `beacon` "
    "and `frozen_lake`.",
}
