"""What the files in pickles/ hold. Each folder there was written by the version or in the format
that it is named for, by running this file with the folder and the dtypes as arguments, and must
never be written again."""

import pickle
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

import truevec

FOLDER = Path(__file__).parent / "pickles"


def cases(dtype):
    """For each name, the x and y of `add_products`."""
    if np.dtype(dtype).kind == "i":
        info = np.iinfo(dtype)
        pairs = {"huge": ([info.max] * 5, [info.max] * 5), "least": ([info.min], [1])}
    else:
        info = ml_dtypes.finfo(dtype)
        most, least = float(info.max), float(info.smallest_subnormal)
        pairs = {
            "huge": ([most] * 1000, [most] * 1000),
            "huge and negative": ([-most] * 1000, [most] * 1000),
            "tiny": ([least], [least]),
            "every scale": ([most, -least, 0.75, least], [most, least, -3, 1]),
            "nan": ([1, np.nan], [1, 1]),
            "infinity": ([1, np.inf], [1, 1]),
            "minus infinity": ([1, -np.inf], [1, 1]),
            "both infinities": ([np.inf, -np.inf], [1, 1]),
        }
    pairs |= {"empty": ([], []), "positive": ([3, 4], [5, 6]), "negative": ([3, -4], [5, 6])}
    return {name: (np.array(x, dtype), np.array(y, dtype)) for name, (x, y) in pairs.items()}


def partial_cases(dtype):
    """A table whose columns begin as each x of `cases` does."""
    return np.stack([np.resize(x, 4) for x, _ in cases(dtype).values()], axis=1)


def partials_of_pairs(dtype):
    """By the ending of their files."""
    x = partial_cases(dtype)
    y = np.stack([np.resize(y, 4) for _, y in cases(dtype).values()], axis=1)
    return {"weighted": truevec.partial(x, 0, weights=y), "pairs": truevec.partial(x, 0, y=y)}, x, y


def write(folder, dtype):
    totals = {}
    for name, (x, y) in cases(dtype).items():
        totals[name] = truevec.Accumulator(dtype)
        totals[name].add_products(x, y)
    with open(FOLDER / folder / f"{dtype}.pickle", "xb") as file:
        pickle.dump(totals, file)
    with open(FOLDER / folder / f"{dtype}.sums", "xb") as file:
        file.write(truevec.partial(partial_cases(dtype), 0, squares=True).to_bytes())
    for ending, part in partials_of_pairs(dtype)[0].items() if "float" in dtype else ():
        with open(FOLDER / folder / f"{dtype}.{ending}", "xb") as file:
            file.write(part.to_bytes())


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        write(sys.argv[1], argument)
