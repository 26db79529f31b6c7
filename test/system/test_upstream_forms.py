"""The forms that upstream's NVGPU schedules and its `promote` give to the hand-written steps."""

import os
import random

import numpy as np
import pytest
from harness import count, heddle, verify
from launches import SHARED, launch, run

SEEDS = range(*map(int, os.environ.get("HEDDLE_PROPERTY_SEEDS", "0:16").split(":")))


def with_steps(payload, name, *steps):
    """The steps are applied to the ops of that name."""
    lines = "\n".join(f"transform.heddle.{step.replace('%', '%ops')}" for step in steps)
    return f"""{payload}
    !op = !transform.any_op
    module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !op) {{
        %ops = transform.structured.match ops{{["{name}"]}} in %root : (!op) -> !op
        {lines}
        transform.yield
      }}
    }}"""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_memrefs_copy_becomes_cp_async(seed):
    rng = random.Random(seed)
    element, size = rng.choice([("i8", 1), ("f16", 2), ("f32", 4), ("f64", 8)])
    rows, columns = rng.randint(1, 40), rng.choice([3, 4, 8, 12, 32])
    whole = f"memref<{rows}x{4 * columns}x{element}>"
    window = f"memref<{rows}x{columns}x{element}, strided<[{4 * columns}, 1], offset: ?>>"
    tile = f"memref<{rows}x{columns}x{element}, {SHARED}>"
    copy = rng.choice(
        [
            f"memref.copy %from, %tile : {window} to {tile}",
            f"linalg.copy ins(%from : {window}) outs(%tile : {tile})",
        ]
    )
    body = f"""%step = arith.constant {columns} : index
    %end = arith.constant {4 * columns} : index
    scf.for %i = %c0 to %end step %step {{
      %from = memref.subview %in[0, %i] [{rows}, {columns}] [1, 1] : {whole} to {window}
      %to = memref.subview %out[0, %i] [{rows}, {columns}] [1, 1] : {whole} to {window}
      {copy}
      memref.copy %tile, %to : {tile} to {window}
    }}"""
    threads = rng.choice(["32, 1, 1", "48, 1, 1", "16, 4, 1", "8, 2, 4"])
    payload = launch(f"%in: {whole}, %out: {whole}", body, threads, workgroup=f"%tile : {tile}")
    is_aligned = columns * size % 4 == 0
    steps = ["create_async_groups % {bypass_l1}"]
    steps += ["pipeline_shared_memory_copies % stages = 2"] * (is_aligned and seed % 2)
    program = with_steps(payload, "gpu.launch", *steps)
    assert bool(count(verify(program), "cp.async.c")) == is_aligned
    assert ("through registers" in heddle("apply", "-", stdin=program).stderr) != is_aligned


def test_a_copy_that_is_awaited_by_its_own_token_is_pipelined(tmp_path):
    whole, tile = "memref<8x32xf32>", f"memref<8x32xf32, {SHARED}>"
    body = f"""%end = arith.constant 8 : index
    scf.for %i = %c0 to %end step %c1 {{
      %token = nvgpu.device_async_copy %in[%i, %tx], %tile[%i, %tx], 1 : {whole} to {tile}
      nvgpu.device_async_wait %token
      %word = memref.load %tile[%i, %tx] : {tile}
      memref.store %word, %out[%i, %tx] : {whole}
    }}"""
    payload = launch(f"%in: {whole}, %out: {whole}", body, "32, 1, 1", workgroup=f"%tile : {tile}")
    program = with_steps(payload, "scf.for", "pipeline_shared_memory_copies % {depth = 3}")
    pipelined = heddle("apply", "-", stdin=program).stdout
    assert "numGroups = 3" in pipelined
    data = np.arange(256, dtype="f4").reshape(8, 32)
    assert (run(pipelined, "sm_80", tmp_path, data, 0 * data) == data).all()


def test_a_matmul_in_a_plain_function_is_one_warps(tmp_path):
    a, b, c = "memref<32x16xf16>", "memref<16x8xf16>", "memref<32x8xf32>"
    arguments = f"%a: {a}, %b: {b}, %c: {c}"
    function = f"""func.func private @product({arguments}) {{
      linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
      return
    }}\n"""
    call = f"func.call @product(%a, %b, %c) : ({a}, {b}, {c}) -> ()"
    payload = function + launch(arguments, call, "32, 1, 1")
    done = heddle(
        "apply", "-", stdin=with_steps(payload, "linalg.matmul", "rewrite_matmul_as_mma_sync %")
    )
    assert "called by one warp" in done.stderr
    rng = np.random.default_rng(0)
    x, y = (rng.integers(-4, 5, shape).astype("f2") for shape in ((32, 16), (16, 8)))
    result = run(done.stdout, "sm_80", tmp_path, x, y, np.ones((32, 8), "f4"))
    assert "nvgpu.mma.sync" in done.stdout and (result == x @ y + 1).all()


PROMOTED = """func.func @f(%a: memref<64x96xf16>, %b: memref<96x64xf16>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x96xf16>, memref<96x64xf16>) outs(%c : memref<64x64xf32>)
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %whole = transform.structured.match ops{["linalg.matmul"]} in %f : (!op) -> !op
    %block, %grid = transform.structured.tile_using_forall %whole tile_sizes [32, 32]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %step, %loop = transform.structured.tile_using_for %block tile_sizes [0, 0, 32]
      : (!op) -> (!op, !op)
    %launch = transform.gpu.map_forall_to_blocks %f generate_gpu_launch : (!op) -> !op
    %sized = transform.gpu.map_nested_forall_to_threads %launch block_dims = [128, 1, 1]
      : (!op) -> !op
    %own = transform.get_parent_op %sized {op_name = "func.func"} : (!op) -> !op
    %product = transform.structured.match ops{["linalg.matmul"]} in %own : (!op) -> !op
    %promoted = transform.structured.promote %product {operands_to_promote = [0, 1],
      use_full_tiles_by_default, mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.sequence %own : !op failures(suppress) {
    ^bb0(%again: !op):
      STEPS
    }
    transform.yield
  }
}"""


def test_what_promote_leaves_needs_no_canonicalizing():
    steps = """transform.heddle.create_async_groups %again
      transform.heddle.rewrite_matmul_as_mma_sync %promoted
      transform.heddle.pipeline_shared_memory_copies %again stages = 2"""
    report = verify(PROMOTED.replace("STEPS", steps))
    assert count(report, "cp.async.c") and count(report, "mma.sync")


def test_a_refusal_leaves_promoted_views_as_they_were():
    step = "transform.heddle.rewrite_matmul_as_mfma %promoted"
    before, after = (
        heddle("apply", "-", "--target=sm_80", stdin=PROMOTED.replace("STEPS", s))
        for s in ("", step)
    )
    assert "memref<?x?xf16" in before.stdout and before.stdout == after.stdout


TILE_STEPS = """%kernel = transform.heddle.to_tiles %grid
    STAGE
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()"""
PROMOTE = """%func = transform.heddle.bufferize %root
    %whole = transform.heddle.match_contraction %func
    %grid = transform.heddle.tile_to_blocks %whole [64, 64]
    transform.heddle.tile_reduction %grid [32]
    %tile = transform.heddle.match_contraction %func
    %promoted = transform.structured.promote %tile {OPTIONS} : (!op) -> !op
"""
PAD = """%whole = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %block, %forall = transform.structured.tile_using_forall %whole tile_sizes [64, 64]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %tile, %loop = transform.structured.tile_using_for %block tile_sizes [0, 0, 32]
      : (!op) -> (!op, !op)
    %padded:3 = transform.structured.pad %tile pad_to_multiple_of [64, 64, 32]
      {padding_values = [VALUE : f16, 1.0 : f16, 0.0 : f32], padding_dimensions = [0, 1, 2]}
      : (!op) -> (!op, !op, !op)
    %func = transform.heddle.bufferize %root
    %grid = transform.structured.match ops{["scf.forall"]} in %func : (!op) -> !op
"""


def on_ragged_matmul(steps, extra=""):
    a, b, c = "tensor<100x168xf16>", "tensor<168x72xf16>", "tensor<100x72xf32>"
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}, %m: memref<168x72xf16>) -> {c} {{
      %viewed = bufferization.to_tensor %m restrict : memref<168x72xf16> to {b}
      %r = linalg.matmul ins(%a, {extra or "%b"} : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}
    !op = !transform.any_op
    module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !op {{transform.consumed}}) {{
        {steps}
        transform.yield
      }}
    }}"""


@pytest.mark.parametrize(
    "options",
    [
        "operands_to_promote = [0, 1], mapping = [#gpu.memory_space<workgroup>]",
        f"operands_to_promote = [0, 1], use_full_tiles_by_default, memory_space = {SHARED}",
        "use_full_tiles_by_default",
        "operands_to_promote = [2], use_alloca",
    ],
)
def test_promoted_operands_become_tiles(options):
    stage = "" if "workgroup" in options else "transform.heddle.stage_in_shared %kernel"
    steps = PROMOTE.replace("OPTIONS", options) + TILE_STEPS.replace("STAGE", stage)
    report = verify(on_ragged_matmul(steps))
    assert count(report, "cp.async.c") and count(report, "ldmatrix")


def test_a_result_in_shared_memory_is_refused():
    steps = PROMOTE.replace("OPTIONS", f"memory_space = {SHARED}") + TILE_STEPS.replace("STAGE", "")
    assert "in registers" in heddle("apply", "-", stdin=on_ragged_matmul(steps), status=1).stderr


def test_a_tile_that_is_padded_with_zeros_becomes_a_masked_one():
    steps = PAD + TILE_STEPS.replace("STAGE", "transform.heddle.stage_in_shared %kernel")
    zeros = steps.replace("VALUE", "0.0").replace("1.0 : f16", "0.0 : f16")
    assert count(verify(on_ragged_matmul(zeros)), "mma.sync")
    # Other padding adds to the sums, so it cannot be left out.
    ones = on_ragged_matmul(steps.replace("VALUE", "1.0"))
    assert "refused by heddle.to_tiles" in heddle("apply", "-", stdin=ones, status=1).stderr


def test_pad_beside_a_view_of_a_buffer():
    steps = """%whole = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %padded:3 = transform.structured.pad %whole pad_to_multiple_of [64, 64, 32]
      {padding_values = [0.0 : f16, 0.0 : f16, 0.0 : f32], padding_dimensions = [0, 1, 2]}
      : (!op) -> (!op, !op, !op)
    transform.include @matmul_mma_sync failures(propagate) (%root) : (!op) -> ()"""
    assert count(verify(on_ragged_matmul(steps, "%viewed")), "mma.sync")
