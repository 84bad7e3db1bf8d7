"""The rows for the layers of neural networks, and for their gradients."""

from truevec.torch._mode.layers import (  # noqa: F401
    attention,
    channel_norms,
    convolutions,
    ctc,
    embeddings,
    experts,
    grids,
    norms,
    pooling,
    recurrent,
    resizing,
    softmax,
    triangular,
)
