"""Packs a matrix that has at most two numbers in every four along K, as docs/layers.md has it.

python heddle_sparse.py weights.npy --output-dir out   writes values.npy and positions.npy
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(dense: NDArray[Any], prune: bool = False) -> tuple[NDArray[Any], NDArray[np.int8]]:
    """Returns values of shape [..., K/8, 2, 2], and positions of shape [..., K/8].

    With `prune`, the two largest of each four are kept; without, a third is an error.
    """
    if dense.ndim < 1 or dense.shape[-1] % 8 or dense.dtype.kind != "f":
        raise ValueError(
            f"this is {dense.dtype} of shape {dense.shape}; "
            "it must be floats, with a last dimension that is a multiple of 8"
        )
    fours = dense.reshape(*dense.shape[:-1], dense.shape[-1] // 8, 2, 4)
    crowded = np.argwhere(np.count_nonzero(fours, axis=-1) > 2)
    if len(crowded) and not prune:
        *row, byte, half = crowded[0].tolist()
        raise ValueError(
            f"the four from {[*row, 8 * byte + 4 * half]} have more than two numbers; "
            "--prune keeps the largest"
        )
    # A NaN sorts last, and so is kept.
    places = np.sort(np.argsort(np.abs(fours), axis=-1, kind="stable")[..., 2:], axis=-1)
    nibbles = places[..., 0] | places[..., 1] << 2
    positions = (nibbles[..., 0] | nibbles[..., 1] << 4).astype(np.uint8).view(np.int8)
    return np.take_along_axis(fours, places, axis=-1), positions


def main() -> int:
    parser = argparse.ArgumentParser(description="Pack a 2:4 sparse matrix whose rows run along K.")
    parser.add_argument("matrix", type=Path, help="a .npy file")
    parser.add_argument("--prune", action="store_true", help="keep the two largest of each four")
    parser.add_argument("--output-dir", type=Path, default=Path())
    arguments = parser.parse_args()
    try:
        values, positions = pack(np.asarray(np.load(arguments.matrix)), arguments.prune)
        arguments.output_dir.mkdir(parents=True, exist_ok=True)
        np.save(arguments.output_dir / "values.npy", values)
        np.save(arguments.output_dir / "positions.npy", positions)
    except (OSError, ValueError, EOFError) as problem:
        print(f"error: {arguments.matrix}: {problem}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
