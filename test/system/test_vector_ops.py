"""Vector ops that LLVM has no form for, in hand-written kernels, against NumPy."""

import numpy as np
import pytest
from harness import heddle
from launches import launch, run

IN, OUT = "memref<40x64xf32>", "memref<32x32xf32>"
ROW, TILE, MASK = "vector<8xf32>", "vector<4x8xf32>", "vector<4x8xi1>"
START = f"""%i = arith.remui %tx, %c4 : index
    %j = arith.remui %tx, %c8 : index
    %s = memref.load %in[%tx, %c32] : {IN}
    %v = vector.load %in[%tx, %c0] : {IN}, {ROW}
    %t = vector.load %in[%tx, %c8] : {IN}, {TILE}
    %m = vector.create_mask %i, %j : {MASK}
    %gaps = arith.constant dense<[0, 1, 0, 0, 1, 1, 0, 1]> : vector<8xi1>
    %n = vector.create_mask %j : vector<8xi1>"""
MAPS = "affine_map<(a, b) -> (a, b)>, affine_map<(a, b) -> (a, b)>, affine_map<(a, b) -> ()>"


class Thread:
    def __init__(self, data, t):
        self.i, self.j, self.s = t % 4, t % 8, data[t, 32]
        self.v, self.x, self.far = data[t, :8], data[t : t + 4, 8:16], data[t : t + 4, 32:40]
        self.m = np.outer(np.arange(4) < self.i, np.arange(8) < self.j)

    def put(self, position, value):
        changed = self.x.copy()
        changed[position] = value
        return changed


# For each: what computes %r, its number of elements, and its value in a thread.
CASES = {
    "extract": (f"vector.extract %t[%i, %j] : f32 from {TILE}", 1, lambda t: t.x[t.i, t.j]),
    "extract_row": (f"vector.extract %t[%i] : {ROW} from {TILE}", 8, lambda t: t.x[t.i]),
    "insert": (
        f"vector.insert %s, %t[%i, %j] : f32 into {TILE}",
        32,
        lambda t: t.put((t.i, t.j), t.s),
    ),
    "insert_row": (f"vector.insert %v, %t[%i] : {ROW} into {TILE}", 32, lambda t: t.put(t.i, t.v)),
    "masked_load": (
        f"vector.maskedload %in[%tx, %c32], %m, %t : {IN}, {MASK}, {TILE} into {TILE}",
        32,
        lambda t: np.where(t.m, t.far, t.x),
    ),
    "expand_load": (
        f"vector.expandload %in[%tx, %c32], %m, %t : {IN}, {MASK}, {TILE} into {TILE}",
        32,
        lambda t: np.where(t.m, t.far, t.x),
    ),
    "expand_with_gaps": (
        f"vector.expandload %in[%tx, %c32], %gaps, %v : {IN}, vector<8xi1>, {ROW} into {ROW}",
        8,
        lambda t: [t.v[0], t.far[0, 0], t.v[2], t.v[3], *t.far[0, 1:3], t.v[6], t.far[0, 3]],
    ),
    "masked_sums": (
        f"vector.mask %m {{ vector.multi_reduction <add>, %t, %v [0] : {TILE} to {ROW} }}"
        f" : {MASK} -> {ROW}",
        8,
        lambda t: t.v + (t.x * t.m).sum(0),
    ),
    "masked_max": (
        f"vector.mask %n {{ vector.reduction <maximumf>, %v, %s : {ROW} into f32 }}"
        " : vector<8xi1> -> f32",
        1,
        lambda t: max([t.s, *t.v[: t.j]]),
    ),
    "scan": (
        f"vector.scan <add>, %t, %v {{inclusive = true, reduction_dim = 0}} : {TILE}, {ROW}",
        32,
        lambda t: t.x.cumsum(0),
    ),
    "largest_product": (
        f"vector.contract {{indexing_maps = [{MAPS}], kind = #vector.kind<maxnumf>,"
        f' iterator_types = ["reduction", "reduction"]}} %t, %t, %s : {TILE}, {TILE} into f32',
        1,
        lambda t: max(t.s, (t.x * t.x).max()),
    ),
}


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
@pytest.mark.parametrize("name", CASES)
def test_a_vector_op_has_its_value(name, chip, tmp_path):
    op, size, compute = CASES[name]
    flat = f"vector<{size}xf32>"
    cast = {1: "broadcast %r : f32", 8: f"broadcast %r : {ROW}", 32: f"shape_cast %r : {TILE}"}
    body = f"""{START}
    {"%r, %last" if name == "scan" else "%r"} = {op}
    %flat = vector.{cast[size]} to {flat}
    vector.store %flat, %out[%tx, %c0] : {OUT}, {flat}"""
    data = np.random.default_rng(0).integers(-99, 99, (40, 64)).astype("f4")
    kernel = launch(f"%in: {IN}, %out: {OUT}", body)
    result = run(kernel, chip, tmp_path, data, np.zeros((32, 32), "f4"))
    assert (result[:, :size] == [np.ravel(compute(Thread(data, t))) for t in range(32)]).all()


def test_a_kernel_prints_vectors_on_nvidia_alone():
    body = """%t = arith.constant dense<[[1.5, -2.0], [3.0, 4.0]]> : vector<2x2xf16>
    %long = vector.step : vector<40xindex>
    vector.print %t : vector<2x2xf16>
    vector.print str "100%d\\n"
    vector.print %long : vector<40xindex>"""
    kernel = launch("", body, "1, 1, 1")
    printed = "( ( 1.5, -2 ), ( 3, 4 ) )\n100%d\n( " + ", ".join(map(str, range(40))) + " )\n"
    assert printed in heddle("run", "-", "--target=sm_80", stdin=kernel).stdout
    assert "cannot print" in heddle("run", "-", "--target=gfx942", stdin=kernel, status=1).stderr


def test_a_scalable_vector_is_refused():
    body = f"""%v = vector.load %in[%tx, %c0] : {IN}, vector<[4]xf32>
    vector.store %v, %in[%tx, %c8] : {IN}, vector<[4]xf32>"""
    done = heddle("apply", "-", "--emit=asm", stdin=launch(f"%in: {IN}", body), status=1)
    assert "no scalable vectors" in done.stderr
