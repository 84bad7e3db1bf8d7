"""What is timed, as plain data."""

from dataclasses import dataclass, replace

Shape = tuple[int, ...]


def size_text(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size >= 2**16 and size.bit_count() == 1 else str(size)


@dataclass(frozen=True)
class Work:
    """One call. The words that the fields take are those of inputs.py."""

    op: str
    shape: Shape
    axis: int | None = None
    data: str = "normal"
    skip_nan: bool = False
    # How the first input lies in memory, and the second.
    view: str = ""
    other: str = ""
    # How rows fall into `groups`, if they do.
    keys: str = ""
    segments: str = ""
    groups: int = 0
    dtype: str = "float32"
    device: str = "cuda"

    def __str__(self) -> str:
        words = [
            self.op,
            self.dtype.replace("float", "f"),
            "x".join(map(size_text, self.shape)),
            "" if self.axis is None else f"axis {self.axis}",
            self.view,
            self.other and f"with {self.other}",
            self.keys and f"by {size_text(self.groups)} {self.keys} keys",
            self.segments and f"in {size_text(self.groups)} {self.segments} segments",
            "" if self.data == "normal" else self.data,
            "skip_nan" if self.skip_nan else "",
        ]
        return " ".join(filter(None, words))

    def halved(self) -> "Work":
        """With half the longest extent, unless that is short, and half the groups."""
        longest = max(self.shape)
        if longest < 16:
            return self
        shape = list(self.shape)
        shape[shape.index(longest)] //= 2
        return replace(self, shape=tuple(shape), groups=(self.groups + 1) // 2)


# The work, and for each peer the most that our time may be over its time. "a|b" is the faster of
# two. The peers are named in contenders.py.
Target = tuple[Work, dict[str, float]]
