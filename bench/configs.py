"""The benchmark's rows, and what each one's pipeline must have."""

import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Config:
    tile: str
    warps: int
    stages: int
    target: str = "sm_80"
    schedule: str = "auto"
    # Beyond the tile, warps and stages: the same kind of copy as ours, and any MFMA shape.
    triton_flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.target}, {self.tile}, {self.warps}, {self.stages}"

    @property
    def label(self) -> str:
        return f"{self.target}/{self.schedule}/{self.tile}"

    def flags(self) -> list[str]:
        knobs = dict(zip(("tile_m", "tile_n", "tile_k"), self.tile.split("x"), strict=True))
        knobs.update(warps=str(self.warps), stages=str(self.stages))
        settings = (f"--set={knob}={value}" for knob, value in knobs.items())
        return [f"--schedule={self.schedule}", f"--target={self.target}", *settings]

    def tiling_flags(self) -> list[str]:
        """As the peers' scripts take them."""
        return [f"--tile={self.tile}", f"--warps={self.warps}", f"--stages={self.stages}"]

    def triton_arguments(self) -> tuple[str, ...]:
        return (self.target, *self.tiling_flags(), *self.triton_flags)


CONFIGS = [
    Config("128x128x32", 4, 4),
    Config("128x256x64", 8, 3),
    *(
        Config("128x256x64", 8, 4, "sm_90a", f"matmul_wgmma{variety}", ("--tma",))
        for variety in ("", "_specialized", "_persistent")
    ),
    Config("128x128x64", 4, 2, "gfx942"),
    Config("256x256x64", 8, 2, "gfx942"),
    Config("256x256x64", 8, 2, "gfx950", triton_flags=("--mfma=16", "--async-copy")),
]


def check_wgmma(config: Config, stats: dict[str, Any], ptx: str, /) -> dict[str, bool]:
    has_producer = config.schedule != "matmul_wgmma"
    return {
        "only m64n256k16": list(stats["matrix_names"]) == ["HGMMA.64x256x16.F32"],
        "no barrier in the loop": stats["barriers"] == 0,
        "only TMA loads": stats["async_loads"] == stats["global_loads"] and "cp.async.c" not in ptx,
        "a producer does the loads": (stats["global_loads"] == 0) == has_producer,
        "setmaxnreg": ("setmaxnreg.inc" in ptx) == has_producer,
        "one wgmma group in flight": bool(re.search(r"wgmma.wait_group\S*\s+1;", ptx)),
        "a ring of mbarriers": ptx.count("mbarrier.init.shared") == 2 * config.stages,
        "multicast": ("multicast" in ptx) == config.schedule.endswith("persistent"),
        "C leaves by TMA": "st.global" not in ptx,
    }


def check_mma_sync(config: Config, stats: dict[str, Any], ptx: str, /) -> dict[str, bool]:
    loop = ptx[ptx.index("\n$L__BB") : ptx.rindex("bra")]
    return {
        "one barrier per iteration": stats["barriers"] == 1,
        "only async loads in the loop": stats["async_loads"] == stats["global_loads"] > 0,
        "16-byte copies that bypass L1": "cp.async.ca" not in ptx,
        "only ldmatrix.x4": loop.count("ldmatrix.sync.aligned.m8n8.x4") == stats["shared_loads"],
        "stages-1 copies in flight": bool(re.search(rf"wait_group\s+{config.stages - 2};", loop)),
        "fragments read ahead": loop.rindex("mma.sync")
        > loop.index("bar.sync")
        > loop.index("ldmatrix"),
        "dynamic shared memory": stats["static_shared_bytes"] == 0,
        "vector stores of C": ptx.count("st.global")
        == ptx.count("st.global.v4") + ptx.count("st.global.v2.b64"),
    }


def count_products_in_flight(assembly: str) -> int:
    """The fewest MFMAs between a global load of the main loop and the wait that ends it."""
    blocks = re.split(r"(?m)^\.LBB", assembly)
    loop = max(blocks, key=lambda block: block.count("v_mfma"))
    products, issued, distances = 0, [], []
    for line in 3 * loop[: loop.index("s_cbranch")].splitlines():
        products += "v_mfma" in line
        if re.search("(buffer|global)_load", line):
            issued.append(products)
        if wait := re.search(r"vmcnt\((\d+)\)", line):
            while len(issued) > int(wait[1]):
                distances.append(products - issued.pop(0))
    return min(distances)


def check_mfma(config: Config, stats: dict[str, Any], assembly: str, /) -> dict[str, bool]:
    is_direct = config.target == "gfx950"
    return {
        "loads overlap most of an iteration's products": count_products_in_flight(assembly)
        > stats["matrix_instructions"] / 2,
        "only 16-byte buffer loads": set(re.findall(r"(?:buffer|global|flat)_load\w+", assembly))
        == {"buffer_load_dwordx4"},
        "straight to LDS": (stats["shared_stores"] == 0) == is_direct,
        "wide reads of LDS": set(re.findall(r"ds_read\w+", assembly))
        <= {"ds_read_b128", "ds_read_b64_tr_b16"},
    }


# Overhead alone would reward removing the pipeline, so these check that it is there.
PIPELINE_CHECKS = {"sm_80": check_mma_sync, "sm_90a": check_wgmma}
PIPELINE_CHECKS |= {"gfx942": check_mfma, "gfx950": check_mfma}
