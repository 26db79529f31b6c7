"""Matrix instructions as users write them: gpu.subgroup_mma, and nvgpu's products and TMA."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from harness import Matmul, count, heddle, verify
from launches import SHARED, launch, run

TABLES = os.environ.get("HEDDLE_LAYOUT_TABLES")
DTYPES = {"f16": "f2", "bf16": "f4", "f32": "f4", "f64": "f8", "i8": "i1", "i32": "i4"}


def matrices(m, n, k):
    rng = np.random.default_rng(3)
    return (rng.integers(-6, 7, shape) for shape in ((m, k), (k, n), (m, n)))


def compile_for(chip, program, folder, status=0):
    flags = [f"--target={chip}", "--emit=bin", "-o", folder / "binary"]
    return heddle("apply", "-", *flags, stdin=program, status=status)


def wmma_kernel(inputs, acc, shape, owner="%warp", transposed=False):
    """Each `owner` has a tile of C. It ends with the self-copies that bufferization leaves."""
    m, n, k = shape
    b_shape = f"{n}x{4 * k}" if transposed else f"{4 * k}x{n}"
    a, b = f"memref<{64 * m}x{4 * k}x{inputs}>", f"memref<{b_shape}x{inputs}>"
    c = f"memref<{64 * m}x{n}x{acc}>"
    window = f"memref<{m}x{n}x{acc}, strided<[{n}, 1], offset: ?>>"
    element = inputs.replace("i8", "si8")
    lhs, rhs = (
        f'!gpu.mma_matrix<{m}x{k}x{element}, "AOp">',
        f'!gpu.mma_matrix<{k}x{n}x{element}, "BOp">',
    )
    sums = f'!gpu.mma_matrix<{m}x{n}x{acc}, "COp">'
    load_b = f"%b[%at, %c0] {{leadDimension = {n} : index}}"
    if transposed:
        load_b = f"%b[%c0, %at] {{leadDimension = {4 * k} : index, transpose}}"
    body = f"""%warp = arith.divui %tx, %c32 : index
    %row = affine.apply affine_map<(d) -> (d * {m})>({owner})
    %own = memref.subview %c[%row, 0] [{m}, {n}] [1, 1] : {c} to {window}
    %start = gpu.subgroup_mma_load_matrix %own[%c0, %c0] {{leadDimension = {n} : index}}
        : {window} -> {sums}
    %end = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %start) -> {sums} {{
      %at = affine.apply affine_map<(d) -> (d * {k})>(%i)
      %l = gpu.subgroup_mma_load_matrix %a[%row, %at] {{leadDimension = {4 * k} : index}}
          : {a} -> {lhs}
      %r = gpu.subgroup_mma_load_matrix {load_b} : {b} -> {rhs}
      %next = gpu.subgroup_mma_compute %l, %r, %sum {"{b_transpose}" * transposed}
          : {lhs}, {rhs} -> {sums}
      scf.yield %next : {sums}
    }}
    gpu.subgroup_mma_store_matrix %end, %own[%c0, %c0] {{leadDimension = {n} : index}}
        : {sums}, {window}
    memref.copy %own, %own : {window} to {window}
    gpu.barrier
    memref.copy %c, %c : {c} to {c}"""
    return launch(f"%a: {a}, %b: {b}, %c: {c}", body, "64, 1, 1")


@pytest.mark.parametrize(
    ("chip", "inputs", "acc", "shape", "transposed"),
    [
        ("sm_75", "f16", "f32", (16, 16, 16), False),
        ("sm_75", "f16", "f16", (32, 8, 16), True),
        ("sm_80", "f16", "f32", (8, 32, 16), False),
        ("sm_80", "f32", "f32", (16, 16, 8), True),
        ("sm_80", "f64", "f64", (8, 8, 4), False),
        ("sm_80", "i8", "i32", (16, 16, 16), False),
    ],
)
def test_wmma(chip, inputs, acc, shape, transposed, tmp_path):
    m, n, k = shape
    program = wmma_kernel(inputs, acc, shape, transposed=transposed)
    a, b, c = matrices(64 * m, n, 4 * k)
    arrays = [x.astype(DTYPES[inputs]) for x in (a, b.T if transposed else b)]
    result = run(program, chip, tmp_path, *arrays, c.astype(DTYPES[acc]))
    assert (result[: 2 * m] == (a @ b + c)[: 2 * m]).all() and (result[2 * m :] == c[2 * m :]).all()
    compile_for(chip, program, tmp_path)


def test_a_first_attempt_that_gives_each_thread_a_tile(tmp_path):
    in_f32, in_f16 = (wmma_kernel(inputs, "f32", (16, 16, 16), "%tx") for inputs in ("f32", "f16"))
    said = compile_for("sm_75", in_f32, tmp_path, status=1).stderr
    assert "WMMA on sm_75 has no f32 inputs" in said and "f16 inputs work" in said
    assert "that operand is 16x8" in compile_for("sm_80", in_f32, tmp_path, status=1).stderr
    compile_for("sm_75", in_f16, tmp_path)
    hazards = verify(in_f16, "--target=sm_75", status=1)["hazards"]
    assert any(
        h["kind"] == "divergent-warp" and "wmma.load a different address" in h["message"]
        for h in hazards
    )


@pytest.mark.parametrize("acc", ["f32", "f16"])
def test_auto_on_sm_75(acc, tmp_path):
    payload = Matmul(200, 136, 104, acc=acc)
    report = verify(payload, "--schedule=auto", "--target=sm_75")
    assert count(report, "mma.sync.m16n8k8") == count(report, "mma") > 0
    assert count(report, "cp.async") == 0 and count(report, "ldmatrix")
    flags = ["--schedule=auto", "--target=sm_75", "--emit=bin", "-o", tmp_path / "binary"]
    heddle("apply", "-", *flags, stdin=str(payload))
    assert verify(Matmul(40, 24, 32, "bf16"), "--schedule=auto", "--target=sm_75")["ok"]


def one_product(element, registers, line, more=""):
    types = [f"{n}x2x{kind}" for n, kind in zip(registers, (element, element, "f32"), strict=True)]
    loads = "\n".join(
        f"%{v} = vector.transfer_read %{v.upper()}[%tx, %c0, %c0], %p{v}"
        f" {{in_bounds = [true, true]}} : memref<32x{t}>, vector<{t}>"
        for v, t in zip("abc", types, strict=True)
    )
    pads = "\n".join(
        f"%p{v} = ub.poison : {t.split('x')[-1]}" for v, t in zip("abc", types, strict=True)
    )
    signature = f"({', '.join(f'vector<{t}>' for t in types)}) -> vector<{types[2]}>"
    body = f"""{pads}\n{loads}\n{line} : {signature}
    vector.store %d, %C[%tx, %c0, %c0] : memref<32x{types[2]}>, vector<{types[2]}>"""
    arguments = ", ".join(f"%{v}: memref<32x{t}>" for v, t in zip("ABC", types, strict=True))
    return launch(more + arguments, body)


def scatter(table, operand, matrix, dtype):
    rows = csv.reader((Path(TABLES) / f"sm80/{table}.csv").open())
    lane, element, row, col = np.array([r[1:] for r in rows if r[0] == operand], int).T
    fragments = np.zeros((32, element.max() + 1), dtype)
    fragments[lane, element] = matrix[row, col]
    return fragments.reshape(32, -1, 2)


@pytest.mark.skipif(not TABLES, reason="HEDDLE_LAYOUT_TABLES is not set")
def test_mma_sync_of_bf16(tmp_path):
    line = "%d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}"
    program, table = one_product("bf16", (4, 2, 2), line), "mma_m16n8k16_bf16"
    a, b, c = matrices(16, 8, 16)
    arrays = [scatter(table, name, x, "f4") for name, x in zip("ABD", (a, b, c), strict=True)]
    assert (run(program, "sm_80", tmp_path, *arrays) == scatter(table, "D", a @ b + c, "f4")).all()
    compile_for("sm_80", program, tmp_path)
    assert "sm_80 has it" in compile_for("sm_75", program, tmp_path, status=1).stderr


@pytest.mark.skipif(not TABLES, reason="HEDDLE_LAYOUT_TABLES is not set")
@pytest.mark.parametrize(("element", "selector"), [("f16", 0), ("bf16", 1)])
def test_sparse_mma_sync(element, selector, tmp_path):
    line = f"""%meta = vector.load %M[%tx, %c0] : memref<32x2xi16>, vector<2xi16>
    %d = nvgpu.mma.sp.sync(%a, %b, %c) metadata(%meta)
        {{mmaShape = [16, 8, 32], sparsitySelector = {selector} : i32}}"""
    program = one_product(element, (4, 4, 2), line, "%M: memref<32x2xi16>, ")
    dense, b, c = matrices(16, 8, 32)
    places = np.sort(np.random.default_rng(4).random((16, 8, 4)).argsort()[..., :2]).reshape(16, 16)
    columns = places + np.arange(16) // 2 * 4
    stored, a = np.take_along_axis(dense, columns, 1), np.zeros_like(dense)
    np.put_along_axis(a, columns, stored, 1)
    fields = scatter("sparse_metadata_m16n8k32_f16", str(selector), places, "u2").reshape(32, 2, 8)
    metadata = (fields << 2 * np.arange(8)).sum(axis=2).astype("i2")
    table, dtype = "mma_sp_m16n8k32_f16", DTYPES[element]
    arrays = [scatter(table, "A", stored, dtype), scatter(table, "B", b, dtype)]
    result = run(program, "sm_80", tmp_path, metadata, *arrays, scatter(table, "D", c, "f4"))
    assert (result == scatter(table, "D", a @ b + c, "f4")).all()
    compile_for("sm_80", program, tmp_path)


def warpgroup_kernel(m, n, k, is_k_major, element):
    """Two warpgroups each multiply a half of A by B. TMA brings them in, a panel at a time."""
    width, size = 64, 2
    shapes = {"a": (2 * m, k), "b": (n, k) if is_k_major else (k, n)}
    tiles = [("a", 0, m), ("a", m, m), ("b", 0, shapes["b"][0])]
    barrier, bytes_type = (
        f"!nvgpu.mbarrier.group<memorySpace = {SHARED}>",
        f"memref<?xi8, {SHARED}>",
    )

    def box(name):
        return f"memref<{m if name == 'a' else shapes['b'][0]}x{width}x{element}, {SHARED}>"

    def kind(name):
        options = "swizzle = swizzle_128b, l2promo = l2promo_128b, oob = zero, interleave = none"
        return f"!nvgpu.tensormap.descriptor<tensor = {box(name)}, {options}>"

    def tensor(name):
        return f"memref<{shapes[name][0]}x{shapes[name][1]}x{element}>"

    host = "\n".join(
        f"""%any{name} = memref.cast %{name} : {tensor(name)} to memref<*x{element}>
        %rows{name} = arith.constant {rows} : index
        %width{name} = arith.constant {width} : index
        %map{name} = nvgpu.tma.create.descriptor %any{name} box[%rows{name}, %width{name}]
            : memref<*x{element}> -> {kind(name)}"""
        for name, _, rows in tiles[1:]
    )
    loads, at = [], 0
    for name, row, rows in tiles:
        for column in range(0, shapes[name][1], width):
            loads.append(f"""%at{at} = arith.constant {at} : index
            %row{at} = arith.constant {row} : index
            %column{at} = arith.constant {column} : index
            %to{at} = memref.view %bytes[%at{at}][] : {bytes_type} to {box(name)}
            nvgpu.tma.async.load %map{name}[%column{at}, %row{at}], %full[%c0] to %to{at}
                : {kind(name)}, {barrier} -> {box(name)}""")
            at += rows * width * size
    lhs, rhs = (
        f"tensor = memref<{shape}x{element}, {SHARED}>" for shape in (f"{m}x{k}", f"{k}x{n}")
    )
    sums, c = f"<fragmented = vector<{m}x{n}xf32>>", f"memref<{2 * m}x{n}xf32>"
    half = f"memref<{m}x{n}xf32, strided<[{n}, 1], offset: ?>>"
    body = f"""%bytes = gpu.dynamic_shared_memory : {bytes_type}
    %full = nvgpu.mbarrier.create -> {barrier}
    %is_first = arith.cmpi eq, %tx, %c0 : index
    nvgpu.mbarrier.init %full[%c0], %c1, predicate = %is_first : {barrier}
    nvgpu.tma.prefetch.descriptor %mapa : {kind("a")}
    gpu.barrier
    scf.if %is_first {{
      %total = arith.constant {at} : index
      nvgpu.mbarrier.arrive.expect_tx %full[%c0], %total : {barrier}
      {chr(10).join(loads)}
    }}
    %even = arith.constant false
    nvgpu.mbarrier.try_wait.parity %full[%c0], %even, %c32 : {barrier}
    %row = affine.apply affine_map<(t) -> (t floordiv 128 * {m})>(%tx)
    %starta = affine.apply affine_map<(r) -> (r * {k * size})>(%row)
    %startb = arith.constant {2 * m * k * size} : index
    %tilea = memref.view %bytes[%starta][] : {bytes_type} to {box("a")}
    %tileb = memref.view %bytes[%startb][] : {bytes_type} to {box("b")}
    %l = nvgpu.warpgroup.generate.descriptor %tilea, %mapa
        : {box("a")}, {kind("a")} -> !nvgpu.warpgroup.descriptor<{lhs}>
    %r = nvgpu.warpgroup.generate.descriptor %tileb, %mapb
        : {box("b")}, {kind("b")} -> !nvgpu.warpgroup.descriptor<{rhs}>
    %zeros = nvgpu.warpgroup.mma.init.accumulator -> {sums}
    %twice = scf.for %i = %c0 to %c2 step %c1 iter_args(%sum = %zeros)
        -> !nvgpu.warpgroup.accumulator{sums} {{
      %next = nvgpu.warpgroup.mma %l, %r, %sum {"" if is_k_major else "{transposeB}"}
          : <{lhs}>, <{rhs}>, {sums} -> {sums}
      scf.yield %next : !nvgpu.warpgroup.accumulator{sums}
    }}
    %own = memref.subview %c[%row, 0] [{m}, {n}] [1, 1] : {c} to {half}
    nvgpu.warpgroup.mma.store %twice, %own : {sums} to {half}"""
    host += f"\n%size = arith.constant {at} : i32"
    arguments = f"%a: {tensor('a')}, %b: {tensor('b')}, %c: {c}"
    return launch(arguments, body, "256, 1, 1", host=host, extra="dynamic_shared_memory_size %size")


@pytest.mark.parametrize(
    ("m", "n", "k", "is_k_major", "element"),
    [
        (64, 128, 64, False, "f16"),
        (128, 64, 128, False, "f16"),
        (128, 32, 128, True, "f16"),
        (64, 16, 64, True, "bf16"),
    ],
)
def test_warpgroup_ops_at_shapes_that_upstream_gets_wrong(m, n, k, is_k_major, element, tmp_path):
    program = warpgroup_kernel(m, n, k, is_k_major, element)
    a, b, c = matrices(2 * m, n, k)
    arrays = [x.astype(DTYPES[element]) for x in (a, b.T if is_k_major else b)]
    assert (run(program, "sm_90a", tmp_path, *arrays, c.astype("f4")) == 2 * a @ b).all()
    compile_for("sm_90a", program, tmp_path)
