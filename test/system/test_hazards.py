"""Each kind of hazard, planted in a small hand-written kernel."""

import pytest
from harness import heddle, verify

SHARED = "memref<256xf32, #gpu.address_space<workgroup>>"
GLOBAL = "memref<256xf32>"
WRITE = f"memref.store %value, %shared[%tx] : {SHARED}"
READ_PEER = f"""%got = memref.load %shared[%peer] : {SHARED}
memref.store %got, %out[%tx] : {GLOBAL}"""
COPY = f"""%copy = nvgpu.device_async_copy %in[%tx], %shared[%tx], 1 : {GLOBAL} to {SHARED}
%group = nvgpu.device_async_create_group %copy"""
WAIT = "nvgpu.device_async_wait %group"


def kernel(*lines, blocks=1):
    body = "\n".join(lines)
    return f"""func.func @main(%in: {GLOBAL}, %out: {GLOBAL}) {{
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %blocks = arith.constant {blocks} : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c64, %ny = %c1, %nz = %c1)
             workgroup(%shared : {SHARED}) {{
    %value = arith.constant 1.0 : f32
    %peer = arith.xori %tx, %c1 : index
    %is_low = arith.cmpi ult, %tx, %c1 : index
    {body}
    gpu.terminator
  }}
  return
}}"""


def scaled(factor):
    return f"%factor = arith.constant {factor} : index\n%i = arith.muli %tx, %factor : index"


MMA = """%a = arith.constant dense<1.0> : vector<4x2xf16>
%b = arith.constant dense<1.0> : vector<2x2xf16>
%c = arith.constant dense<1.0> : vector<2x2xf32>
%d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}
    : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
%first = vector.extract %d[0, 0] : f32 from vector<2x2xf32>
memref.store %first, %out[%tx] : memref<256xf32>"""

CLEAN = {
    "barrier": kernel(WRITE, "gpu.barrier", READ_PEER),
    "own element": kernel(WRITE, READ_PEER.replace("%peer", "%tx")),
    "wait and barrier": kernel(COPY, WAIT, "gpu.barrier", READ_PEER),
    "own copy after its wait": kernel(COPY, WAIT, READ_PEER.replace("%peer", "%tx")),
    "exit with copies pending": kernel(COPY),
    "empty copy from anywhere": kernel(
        scaled(9999),
        "%none = arith.constant 0 : index",
        COPY.replace("%in[%tx]", "%in[%i]").replace(", 1 :", ", 1, %none :"),
        WAIT,
    ),
    "whole warps multiply": kernel(MMA),
}
HAZARDS = {
    "read after write": ("race", kernel(WRITE, READ_PEER)),
    "write after read": ("race", kernel(WRITE, "gpu.barrier", READ_PEER, WRITE)),
    "wait without barrier": ("race", kernel(COPY, WAIT, READ_PEER)),
    "two threads, one word": ("race", kernel(f"memref.store %value, %out[%c1] : {GLOBAL}")),
    "two blocks": ("race", kernel(f"memref.store %value, %out[%tx] : {GLOBAL}", blocks=2)),
    "barrier without wait": ("unfinished-async-copy", kernel(COPY, "gpu.barrier", READ_PEER)),
    "source changes": (
        "unfinished-async-copy",
        kernel(COPY, f"memref.store %value, %in[%tx] : {GLOBAL}", WAIT),
    ),
    "never written": ("uninitialized-shared", kernel(READ_PEER)),
    "past shared": ("out-of-bounds", kernel(scaled(5), WRITE.replace("%tx", "%i"))),
    "past global": (
        "out-of-bounds",
        kernel(scaled(5), f"memref.store %value, %out[%i] : {GLOBAL}"),
    ),
    "misaligned vector": (
        "misaligned",
        kernel(
            scaled(3),
            "%pair = vector.broadcast %value : f32 to vector<2xf32>",
            f"vector.store %pair, %out[%i] {{alignment = 8}} : {GLOBAL}, vector<2xf32>",
        ),
    ),
    "source larger than copy": (
        "illegal-instruction",
        kernel(COPY.replace(", 1 :", ", 1, %c64 :")),
    ),
    "barrier under a condition": ("divergent-barrier", kernel("scf.if %is_low { gpu.barrier }")),
    "two barriers": (
        "divergent-barrier",
        kernel(f"scf.if %is_low {{ gpu.barrier\n{WRITE} }} else {{ gpu.barrier }}"),
    ),
    "mma under a condition": ("divergent-warp", kernel(f"scf.if %is_low {{ {MMA} }}")),
    "empty grid": ("illegal-launch", kernel(WRITE, blocks=0)),
}


@pytest.mark.parametrize("name", CLEAN)
def test_no_false_alarm(name):
    report = verify(CLEAN[name])
    assert report["ok"] and report["max_error"] is None and report["blocks_run"] == 1


@pytest.mark.parametrize("name", HAZARDS)
def test_hazard_is_reported_at_its_source(name):
    kind, program = HAZARDS[name]
    hazards = [h for h in verify(program, status=1)["hazards"] if h["kind"] == kind]
    assert hazards and hazards[0]["location"].startswith("<stdin>:")


@pytest.mark.parametrize(("stride", "extra_cycles"), [(1, 0), (2, 1), (3, 0), (4, 3)])
def test_bank_conflicts_are_counted_per_warp(stride, extra_cycles):
    report = verify(kernel(scaled(stride), WRITE.replace("%tx", "%i")))
    assert report["bank_conflicts"] == 2 * extra_cycles
    assert report["instructions"] == {"st.shared.b32": 2}


def test_an_op_that_is_not_modelled_is_an_error():
    instruction = "applypriority.global.L2::evict_normal [0], 128;"
    program = kernel(f'llvm.inline_asm has_side_effects "{instruction}", "" : () -> ()')
    assert "does not model 'applypriority" in heddle("verify", "-", stdin=program, status=1).stderr
