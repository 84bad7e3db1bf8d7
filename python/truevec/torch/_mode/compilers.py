"""Generated code does not go through the dispatcher, so in the mode none is run."""

from collections.abc import Iterator

import torch

from truevec.torch._mode.table import while_on


@while_on
def eager_instead_of_compiled() -> Iterator[None]:
    with torch.compiler.set_stance("force_eager"):
        yield
