"""The CTC loss. A sample's states are its labels, with a blank before and after each."""

import math
from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.table import real, replaces, require


class Lattice:
    def __init__(self, x: Tensor, targets: Tensor, frames: Any, counts: Any, blank: int) -> None:
        require(
            real(x).dim() == 3 and x.element_size() > 2 and x.numel() and targets.dim() in (1, 2)
        )
        require(targets.dtype in (torch.int32, torch.int64) and 0 <= blank < x.shape[2])
        frames, counts = (n.tolist() if isinstance(n, Tensor) else n for n in (frames, counts))
        require(len(frames) == len(counts) == x.shape[1] and min(frames + counts) >= 0)
        require(max(frames) <= len(x))
        if targets.dim() == 1:
            require(len(targets) == sum(counts))
            targets = torch.nn.utils.rnn.pad_sequence(list(targets.split(counts)), True)
        require(len(targets) == len(counts) and targets.shape[1] >= max(counts))
        self.frames, self.counts = (torch.tensor(n, device=x.device) for n in (frames, counts))
        places = torch.arange(2 * max(counts) + 1, device=x.device)
        self.is_state = places <= 2 * self.counts[:, None]
        self.labels = torch.full_like(self.is_state, blank, dtype=torch.int64)
        self.labels[:, 1::2] = targets[:, : max(counts)]
        self.labels.masked_fill_(~self.is_state, blank)
        self.is_frame = torch.arange(len(x), device=x.device)[:, None] < self.frames
        self.emitted = x.gather(2, self.labels.expand(len(x), -1, -1))
        self.start = torch.zeros_like(self.emitted[0]).masked_fill_(places != 0, -math.inf)
        self.end = torch.zeros_like(self.start).masked_fill_(
            places != 2 * self.counts[:, None], -math.inf
        )

    def walk(self, direction: int) -> tuple[Tensor, Tensor]:
        """For each frame and state, the log-probability of reaching it from the start (1) or the
        end (-1), before it emits. And that of each state after the last frame."""
        scores = self.start if direction == 1 else self.end
        may_not_skip = self.labels == self.labels.roll(2 * direction, 1)
        reached, width = torch.empty_like(self.emitted), scores.shape[1]
        for t in range(len(reached))[::direction]:
            padded = torch.constant_pad_nd(scores, (2, 2), -math.inf)
            step, skip = (padded.narrow(1, 2 - n * direction, width) for n in (1, 2))
            ways = torch.stack([scores, step, skip.masked_fill(may_not_skip, -math.inf)])
            reached[t] = ways.logsumexp(0)
            scores = torch.where(self.is_frame[t, :, None], reached[t] + self.emitted[t], scores)
        return reached, scores


@replaces("_ctc_loss", contiguous=True)
def ctc_loss(
    x: Tensor,
    targets: Tensor,
    frames: Any,
    counts: Any,
    blank: int = 0,
    zero_infinity: bool = False,
) -> tuple[Tensor, Tensor]:
    lattice = Lattice(x, targets, frames, counts, blank)
    reached, last = lattice.walk(1)
    ends = 2 * lattice.counts[:, None] + torch.arange(2, device=x.device)
    loss = -torch.constant_pad_nd(last, (1, 0), -math.inf).gather(1, ends).logsumexp(1)
    return loss, (reached + lattice.emitted).transpose(0, 1)


@replaces("_ctc_loss_backward", contiguous=True)
def ctc_loss_backward(
    grad: Tensor,
    x: Tensor,
    targets: Tensor,
    frames: Any,
    counts: Any,
    loss: Tensor,
    forward: Tensor,
    blank: int,
    zero_infinity: bool = False,
) -> Tensor:
    """As in PyTorch, it is the gradient only after that of a log-softmax."""
    lattice = Lattice(x, targets, frames, counts, blank)
    shares = (forward.transpose(0, 1) + lattice.walk(-1)[0] + loss[:, None]).exp()
    shares.masked_fill_(~lattice.is_state, 0)
    by_class = torch.zeros_like(x).scatter_add_(2, lattice.labels.expand_as(shares), shares)
    is_used = lattice.is_frame & (loss != math.inf) if zero_infinity else lattice.is_frame
    return ((x.exp() - by_class) * grad[:, None]).masked_fill_(~is_used[..., None], 0)


replaces("_use_cudnn_ctc_loss", "_use_miopen_ctc_loss")(lambda *args: False)
