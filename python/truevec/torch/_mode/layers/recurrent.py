"""Recurrent layers and their cells, in place of cuDNN's, oneDNN's and the fused cells of a GPU."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from truevec.torch._mode.layers.common import working_dtype
from truevec.torch._mode.table import composes, keeps, require

State = list[Tensor]
Cell = Callable[[Tensor, Tensor, State], State]
"""From the products of the input and of the hidden state with their weights, the next state."""


def lstm(of_input: Tensor, of_hidden: Tensor, state: State) -> State:
    gates = of_input + of_hidden
    admit, keep, _, show = gates.sigmoid().chunk(4, -1)
    memory = keep * state[1] + admit * gates.chunk(4, -1)[2].tanh()
    return [show * memory.tanh(), memory]


def gru(of_input: Tensor, of_hidden: Tensor, state: State) -> State:
    sizes = [2 * state[0].shape[-1], state[0].shape[-1]]
    (gates, new), (more, old) = of_input.split(sizes, -1), of_hidden.split(sizes, -1)
    reset, keep = (gates + more).sigmoid().chunk(2, -1)
    candidate = (new + reset * old).tanh()
    return [(state[0] - candidate) * keep + candidate]


CELLS: dict[str, tuple[Cell, int]] = {
    "lstm": (lstm, 4),
    "gru": (gru, 3),
    "rnn_tanh": (lambda of_input, of_hidden, state: [(of_input + of_hidden).tanh()], 1),
    "rnn_relu": (lambda of_input, of_hidden, state: [(of_input + of_hidden).relu()], 1),
}


def step(cell: Cell, of_input: Tensor, state: State, weight: Tensor, bias: Tensor | None) -> State:
    of_hidden, dtype = linear(state[0], weight, bias), working_dtype(of_input)
    return [x.to(of_input.dtype) for x in cell(of_input.to(dtype), of_hidden.to(dtype), state)]


def as_state(given: Tensor | Sequence[Tensor]) -> State:
    return [given] if isinstance(given, Tensor) else list(given)


def one_cell(
    name: str, x: Tensor, given: Any, w_ih: Tensor, w_hh: Tensor, b_ih: Any = None, b_hh: Any = None
) -> Any:
    (cell, gates), state = CELLS[name], as_state(given)
    shape = (*x.shape[:1], len(w_hh) // gates)
    if len(state) != 1 + (name == "lstm") or any(part.shape != shape for part in state):
        return NotImplemented
    state = step(cell, linear(x, w_ih, b_ih), state, w_hh, b_hh)
    return tuple(state) if len(state) > 1 else state[0]


def sweep(
    cell: Cell, x: Tensor, sizes: list[int], state: State, weights: list[Any], is_reversed: bool
) -> tuple[Tensor, State]:
    """One layer in one direction. At each time, `x` has rows for the first so many sequences."""
    w_ih, w_hh, b_ih, b_hh, *projection = weights
    inputs, outputs = linear(x, w_ih, b_ih).split(sizes), []
    for of_input in reversed(inputs) if is_reversed else inputs:
        count = len(of_input)
        is_whole = count == len(state[0])
        new = step(cell, of_input, state if is_whole else [s[:count] for s in state], w_hh, b_hh)
        if projection:
            new[0] = linear(new[0], projection[0])
        outputs.append(new[0])
        pairs = zip(new, state, strict=True)
        state = new if is_whole else [torch.cat([a, b[count:].to(a.dtype)]) for a, b in pairs]
    return torch.cat(outputs[::-1] if is_reversed else outputs), state


def packed_layers(
    cell: Cell,
    x: Tensor,
    sizes: list[int],
    given: Any,
    parameters: list[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    is_training: bool,
    is_bidirectional: bool,
) -> tuple[Tensor, ...]:
    directions, first, finals = 1 + is_bidirectional, as_state(given), []
    each = len(parameters) // (layers * directions)
    require(sizes and all(part.shape[:2] == (layers * directions, sizes[0]) for part in first))
    for layer in range(layers):
        x, outputs = torch.dropout(x, dropout, is_training and layer > 0), []
        for i in range(layer * directions, (layer + 1) * directions):
            weights: list[Any] = parameters[i * each : (i + 1) * each]
            if not has_biases:
                weights[2:2] = None, None
            state = [part[i] for part in first]
            output, state = sweep(cell, x, sizes, state, weights, i % directions == 1)
            outputs.append(output)
            finals.append(state)
        x = torch.cat(outputs, 1)
    return x, *map(torch.stack, zip(*finals, strict=True))


def layers(cell: Cell, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    if x.dim() == 2:
        return packed_layers(cell, x, args[0].tolist(), *args[1:])
    *options, is_batch_first = args
    x = x.transpose(0, 1) if is_batch_first else x
    out, *state = packed_layers(cell, x.flatten(0, 1), [x.shape[1]] * len(x), *options)
    out = out.unflatten(0, x.shape[:2])
    return out.transpose(0, 1) if is_batch_first else out, *state


for name, (cell, _) in CELLS.items():
    composes(name)(functools.partial(layers, cell))
    composes(f"{name}_cell")(functools.partial(one_cell, name))

keeps("_cudnn_rnn_flatten_weight _pack_padded_sequence")
