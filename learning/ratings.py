"""Ratings on the Elo scale, fitted to all games at once with the Bradley-Terry model."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

MEAN_RATING = 1600.0  # AI Arena's initial rating
RATING_PER_LOGIT = 400 / math.log(10)
PRIOR_DEVIATION = 400.0  # of a rating. It keeps the rating of a player that won or lost every game finite.
NORMAL_QUANTILE = 1.96  # for a 95% interval


def fit_ratings(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each player's most probable rating, and the half-width of its 95% interval relative to the mean.

    `scores[i, j]` is the number of wins of player i against player j, with a tie counted as half a win for each.
    """
    player_count, prior_precision = len(scores), (RATING_PER_LOGIT / PRIOR_DEVIATION) ** 2

    def compute_loss_and_gradient(logits: np.ndarray) -> tuple[float, np.ndarray]:
        differences = logits[:, None] - logits
        errors = scores * expit(-differences)
        loss = prior_precision * logits @ logits / 2 - np.sum(scores * log_expit(differences))
        return loss, prior_precision * logits - errors.sum(axis=1) + errors.sum(axis=0)

    logits = minimize(compute_loss_and_gradient, np.zeros(player_count), jac=True).x
    win_probabilities = expit(logits[:, None] - logits)
    information = (scores + scores.T) * win_probabilities * (1 - win_probabilities)
    hessian = np.diag(information.sum(axis=1) + prior_precision) - information
    centering = np.eye(player_count) - 1 / player_count
    deviations = np.sqrt(np.diag(centering @ np.linalg.inv(hessian) @ centering))
    return MEAN_RATING + RATING_PER_LOGIT * (logits - logits.mean()), NORMAL_QUANTILE * RATING_PER_LOGIT * deviations
