"""The plot types of the thesis and the paper."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure


def make_subplots(columns: int, rows: int = 1, size: tuple[float, float] = (5.0, 3.4)) -> tuple[Figure, Any]:
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def plot_curves(axis: Any, games: pd.DataFrame, column: str, title: str, window: int | None = None) -> None:
    """Plot a line per agent, averaged over seeds: a rolling mean, or the cumulative sum if `window` is None."""
    for label, agent_games in games[(games.epoch >= 0) & (games.epoch < games.epochs)].groupby("agent", sort=False):
        line = agent_games.groupby("epoch")[column].mean()
        axis.plot(line.rolling(window, min_periods=window // 4).mean() if window else line.cumsum(), label=label)
    axis.set(xlabel="Games played", title=title)
    axis.legend(fontsize=7)


def plot_heat_maps(results: pd.Series, title: str) -> Figure:
    """Return a heat map over gamma and final epsilon for each batch size."""
    figure, axes = make_subplots(len(sizes := results.index.unique("batch_size")), size=(2.9, 3.2))
    for axis, size in zip(axes, sizes, strict=True):
        grid = results.xs(size, level="batch_size").groupby(level=["gamma", "final_epsilon"]).mean().unstack()
        image = axis.imshow(grid, vmin=0, vmax=max(results.groupby(level=results.index.names[:3]).mean().max(), 0.01))
        axis.set_xticks(range(grid.shape[1]), grid.columns)
        axis.set_yticks(range(grid.shape[0]), grid.index)
        axis.set(title=f"Batch of {size}", xlabel="Final epsilon", ylabel="Gamma")
    figure.colorbar(image, ax=axes, label=title)
    return figure
