"""What the kit runs: the list that pack.py writes and run.py reads."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Case:
    """One bundle, at one size.

    A "speed" case computes A * B, rounded to f16. The others compute C + A * B;
    a "stored" one also has inputs, and the simulator's output, in its folder.
    """

    name: str
    kind: Literal["check", "stored", "speed"]
    bundle: str
    m: int
    n: int
    k: int
    inputs: str = "f16"
    accumulator: str = "f32"
    transposed_b: bool = False
    uses_tf32: bool = False

    @property
    def shape(self) -> str:
        return f"{self.m}x{self.n}x{self.k}" + ("T" if self.transposed_b else "")

    @property
    def result(self) -> str:
        return "f16" if self.kind == "speed" else self.accumulator

    @property
    def tolerance(self) -> float:
        """The error allowed, as a share of |expected| + sqrt(K), for normal data."""
        if self.accumulator == "f16":
            return 1.5e-2
        # Hopper sums fp8 products with fewer bits than an f32 has.
        if self.uses_tf32 or self.inputs.startswith("f8"):
            return 3e-3
        return {"f16": 2e-3, "f32": 2e-5, "f64": 1e-13, "i32": 0}[self.result]

    def get_error(self, actual: float, expected: float) -> float:
        error = abs(actual - expected) / (abs(expected) + math.sqrt(self.k))
        return math.inf if math.isnan(error) else error


def write_cases(kit: Path, target: str, cases: list[Case]) -> None:
    listing = {"target": target, "cases": [asdict(case) for case in cases]}
    (kit / "cases.json").write_text(json.dumps(listing, indent=1) + "\n")


def read_cases(kit: Path) -> tuple[str, list[Case]]:
    listing = json.loads((kit / "cases.json").read_text())
    return listing["target"], [Case(**case) for case in listing["cases"]]
