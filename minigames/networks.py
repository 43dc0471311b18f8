"""The torch networks of the spell controllers: the row scorer, and the paper's Atari-net."""

import torch
from torch import Tensor, nn

from broodmind_core.agent.spells.casting import WAIT_BIAS
from broodmind_core.agent.spells.state import MAX_CHOICES, SPELL_FEATURE_COUNT
from learning.models import ActorCriticMLP, Model, compute_entropy
from minigames.screens import MINIMAP_CHANNELS, MINIMAP_SIZE, SCREEN_CHANNELS, SCREEN_SIZE, SPELL_COUNT

# The Atari-net's initial no-op logit. Without it, the policy casts early and never explores a late cast.
INITIAL_NO_OP_LOGIT = 2.0


class RowScorer(ActorCriticMLP):
    """Applies one MLP to every row. The state value is its value output for row 0, the no-op."""

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        rows = x.reshape(-1, MAX_CHOICES, SPELL_FEATURE_COUNT)
        is_filled = rows.ne(0).any(-1)  # most decisions have far fewer points than there are rows
        is_filled[:, 0] = True
        outputs = rows.new_zeros(len(rows), MAX_CHOICES, 2)
        score, value = super().forward(rows[is_filled])
        outputs[is_filled] = torch.cat([score, value[:, None]], 1)
        return outputs[..., 0] + WAIT_BIAS * (torch.arange(MAX_CHOICES, device=x.device) == 0), outputs[:, 0, 1]


def _build_encoder(channel_count: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channel_count, 16, 8, 4), nn.ReLU(), nn.Conv2d(16, 32, 4, 2), nn.ReLU(), nn.Flatten()
    )


class AtariNet(Model):
    """As in Vinyals et al. (2017): two convolutions on each image, one layer of 256, and independent x and y.

    It outputs the logits of the no-op and of each spell at each pixel.
    """

    def __init__(self) -> None:
        super().__init__()
        self.screen, self.minimap = _build_encoder(SCREEN_CHANNELS), _build_encoder(MINIMAP_CHANNELS)
        self.available = nn.Linear(SPELL_COUNT, 32)
        self.trunk = nn.Linear(32 * 9 * 9 + 32 * 6 * 6 + 32, 256)
        self.heads = nn.Linear(256, 1 + SPELL_COUNT + 2 * SPELL_COUNT * SCREEN_SIZE + 1)
        self.heads.bias.data[0] += INITIAL_NO_OP_LOGIT

    def compute_entropy_bonus(self, log_probabilities: Tensor) -> Tensor:
        """Return separate exploration terms for casting and for the target. Joint entropy would favor casting at once.

        The first is a log barrier, whose gradient, unlike entropy's, does not vanish when the no-op is improbable.
        """
        no_op, points = log_probabilities[:, 0], log_probabilities[:, 1:]
        return (no_op + points.logsumexp(1)).clamp(min=-50).mean() + compute_entropy(points.log_softmax(1))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        screen, minimap, available = x.split(
            [SCREEN_CHANNELS * SCREEN_SIZE**2, MINIMAP_CHANNELS * MINIMAP_SIZE**2, SPELL_COUNT], 1
        )
        encodings = (
            self.screen(screen.reshape(len(x), -1, SCREEN_SIZE, SCREEN_SIZE)),
            self.minimap(minimap.reshape(len(x), -1, MINIMAP_SIZE, MINIMAP_SIZE)),
        )
        outputs = self.heads(self.trunk(torch.cat([*encodings, self.available(available).tanh()], 1)).relu())
        rows, columns = (
            outputs[:, 1 + SPELL_COUNT : -1].reshape(len(x), 2, SPELL_COUNT, SCREEN_SIZE).log_softmax(-1).unbind(1)
        )
        points = outputs[:, 1 : 1 + SPELL_COUNT, None, None] + rows[..., :, None] + columns[..., None, :]
        return torch.cat([outputs[:, :1], points.flatten(1)], 1), outputs[:, -1]
