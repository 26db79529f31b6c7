"""Small .npy files, for machines that may have no NumPy."""

import ast
import struct
from pathlib import Path

_FORMATS = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "u1": "B", "i4": "i"}


def write(path: Path, dtype: str, shape: tuple[int, ...], values: list[float]) -> None:
    header = f"{{'descr': '<{dtype}', 'fortran_order': False, 'shape': {shape}, }}"
    text = header.ljust(117).encode() + b"\n"
    data = struct.pack(f"<{len(values)}{_FORMATS[dtype]}", *values)
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + data)


def read(path: Path) -> list[float]:
    """The elements of a file that Heddle wrote, in row-major order."""
    header, _, data = path.read_bytes()[10:].partition(b"\n")
    dtype = ast.literal_eval(header.decode())["descr"][1:]
    return [value for (value,) in struct.iter_unpack("<" + _FORMATS[dtype], data)]
