"""Plants one fault at a time in a Hopper kernel; verify must name each."""

import re

import pytest
from harness import Matmul, heddle, verify
from steps import HOPPER_STEPS, leaving_out, with_schedule

PAYLOAD = Matmul(256, 128, 256)


def schedule(*left_out):
    program = with_schedule(PAYLOAD, leaving_out(*left_out, steps=HOPPER_STEPS))
    return heddle("apply", "-", "--target=sm_90a", stdin=program).stdout


@pytest.fixture(scope="module")
def kernels():
    return {
        "full": schedule(),
        "plain": schedule("producer", "clusters", "persistent"),
        "cp.async": schedule("tma", "epilogue"),
    }


def find_hazards(program, tmp_path, status=1):
    (tmp_path / "faulty.mlir").write_text(program)
    return verify(PAYLOAD, "--against", tmp_path / "faulty.mlir", status=status)["hazards"]


def with_operand(op, index, value):
    """Gives each `op` a constant in place of an i32 operand."""
    return (
        rf"(?m)^( *)(%\w+ = )?({re.escape(op)}[ (]*(?:%\w+, ){{{index}}})%[\w-]+",
        lambda m: (
            f"%new{m.start()} = arith.constant {value} : i32\n"
            f"{m[1]}{m[2] or ''}{m[3]}%new{m.start()}"
        ),
    )


def with_argument(index, value):
    return (
        rf"(%\w+ = call @heddle_tensor_map_2d\((?:%\w+, ){{{index}}})%\w+",
        lambda m: f"%new{m.start()} = arith.constant {value} : index\n{m[1]}%new{m.start()}",
    )


WGMMA_WAIT = "nvvm.wgmma.wait.group.sync.aligned"
EXPECT, WAIT = "nvvm.mbarrier.arrive.expect_tx", "nvvm.mbarrier.try_wait"
# The kernel, a pattern and its replacement, and the hazard with some of its words.
FAULTS = {
    "a slot released before its wgmma retires": (
        "full", (f"{WGMMA_WAIT} 1", f"{WGMMA_WAIT} 2"), "unfinished-wgmma", "a slot is free only",
    ),
    "the same, with barriers": (
        "cp.async", (f"{WGMMA_WAIT} 1", ""), "unfinished-wgmma", "may still be reading",
    ),
    "an accumulator touched before its wait": (
        "full", (f"{WGMMA_WAIT} 0", f"{WGMMA_WAIT} 1"), "unfinished-wgmma", "uses the accumulator",
    ),
    "wgmmas never committed": (
        "plain", ("nvvm.wgmma.commit.*", ""), "unfinished-wgmma", "uses the accumulator",
    ),
    "no wgmma.fence": ("full", ("nvvm.wgmma.fence.*", ""), "missing-fence", "no wgmma.fence"),
    "no proxy fence before a TMA store": (
        "full", ("nvvm.fence.proxy.*", ""), "missing-fence", "by cp.async.bulk.tensor",
    ),
    "no proxy fence before wgmma": (
        "cp.async", ("nvvm.fence.proxy.*", ""), "missing-fence", "by wgmma",
    ),
    "a proxy fence after the barrier": (
        "cp.async", (r"(nvvm.fence.proxy.*)(\s+)(gpu.barrier)", r"\3\2\1"),
        "missing-fence", "before the barrier",
    ),
    "too many bytes": (
        "plain", with_operand(EXPECT, 1, 8208), "wrong-byte-count", "8192 of 8208 bytes",
    ),
    "too few bytes": (
        "plain", with_operand(EXPECT, 1, 8176), "wrong-byte-count", "8192 of 8176 bytes",
    ),
    "the bytes of one copy of two": (
        "plain", with_operand(EXPECT, 1, 4096), "unfinished-async-copy", "byte count",
    ),
    "a producer that starts at parity 0": (
        "full", (r"(iter_args\(%\w+ = %c0_i32, %\w+ = )%c-1_i32", r"\1%c0_i32"),
        "deadlock", r"threads 256 to 287 of block \(0, 0, 0\) wait at \S+ for phase 0 .* 0 of 16",
    ),
    "a slot never released": (
        "full", (r"nvvm.mbarrier.arrive %.*", ""), "deadlock", "threads 0 to 255 .*; threads 256",
    ),
    "no wait for a slot": (
        "plain", (rf"{WAIT} .*", "arith.constant true"),
        "unfinished-async-copy", "still be writing",
    ),
    "mbarriers not published": (
        "full", (r"nvvm.cluster.(arrive|wait).*", ""), "race", "the mbarrier at shared address",
    ),
    "a block that leaves before its peer's releases": (
        "full", (rf"(?m)^( {{12}}%\w+ = ){WAIT} .*", r"\1arith.constant true"),
        "early-exit", "may exit",
    ),
    "a staging buffer reused too soon": (
        "full", ("nvvm.cp.async.bulk.wait_group.*", ""), "unfinished-async-copy", "bulk group",
    ),
    "a store still reading at the end": (
        "plain", ("nvvm.cp.async.bulk.wait_group 0", "nvvm.cp.async.bulk.wait_group 1"),
        "early-exit", "may exit",
    ),
    "a named barrier for too many": (
        "full", with_operand("nvvm.barrier id = %c1_i32 number_of_threads =", 0, 288),
        "deadlock", "barrier 1, which 256 of 288",
    ),
    "more registers than were given up": (
        "full", ("increase 232", "increase 240"), "deadlock", "240 registers each",
    ),
    "setmaxnreg the wrong way": (
        "full", ("decrease 40", "decrease 176"), "illegal-instruction", "from 168 registers to 176",
    ),
    "a pitch that the driver refuses": (
        "plain", with_argument(7, 520), "illegal-launch", "520 bytes, not a multiple of 16",
    ),
    "a box wider than its swizzle": (
        "plain", with_argument(3, 32), "illegal-launch", "more than its swizzle's 32",
    ),
    "a box too tall": ("plain", with_argument(9, 264), "illegal-launch", "264, not 1 to 256"),
    "a grid of half a cluster": (
        "full", (r"(blocks in \(%\w+), %\w+, (%\w+)\)", r"\1, \2, \2)"),
        "illegal-launch", "not whole clusters",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kernel", ["full", "plain", "cp.async"])
def test_the_unbroken_kernel_passes(kernel, kernels, tmp_path):
    assert not find_hazards(kernels[kernel], tmp_path, status=0)


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault(name, kernels, tmp_path):
    kernel, (pattern, replacement), kind, words = FAULTS[name]
    faulty, changes = re.subn(pattern, replacement, kernels[kernel])
    assert changes
    hazards = find_hazards(faulty, tmp_path)
    assert any(h["kind"] == kind and re.search(words, h["message"]) for h in hazards), hazards


@pytest.mark.parametrize("kernel", ["full", "plain"])
def test_every_wait_on_a_wrong_parity_is_noticed(kernel, kernels, tmp_path):
    waits = list(re.finditer(rf"(%\w+ = {WAIT} %\w+, )(%\w+)", kernels[kernel]))
    # Of the producer's three waits before it exits, the last release's covers the others.
    if kernel == "full":
        del waits[3:6]
    assert len(waits) >= 4
    for wait in waits:
        flipped = f"%flipped = arith.xori {wait[2]}, %c1_i32 : i32\n{wait[1]}%flipped"
        faulty = kernels[kernel][: wait.start()] + flipped + kernels[kernel][wait.end() :]
        assert find_hazards(faulty, tmp_path), wait[0]


def test_a_wait_that_skips_a_phase_is_not_left_to_luck():
    program = """memref.global "private" @barrier : memref<1xi64, 3> = uninitialized
func.func @main() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c64, %ny = %c1, %nz = %c1) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %memref = memref.get_global @barrier : memref<1xi64, 3>
    %index = memref.extract_aligned_pointer_as_index %memref : memref<1xi64, 3> -> index
    %word = arith.index_cast %index : index to i32
    %barrier = llvm.inttoptr %word : i32 to !llvm.ptr<3>
    %thread = arith.index_cast %tx : index to i32
    %leads = arith.cmpi eq, %thread, %zero : i32
    %follows = arith.cmpi eq, %thread, %one : i32
    nvvm.mbarrier.init %barrier, %one, predicate = %leads : !llvm.ptr<3>, i32, i1
    gpu.barrier
    scf.if %leads {
      nvvm.mbarrier.arrive %barrier : !llvm.ptr<3>
      FIRST_WAIT
      nvvm.mbarrier.arrive %barrier : !llvm.ptr<3>
    }
    scf.if %follows {
      nvvm.mbarrier.try_wait.parity %barrier, %one, %one : !llvm.ptr<3>, i32, i32
    }
    gpu.terminator
  }
  return
}"""
    wait = "nvvm.mbarrier.try_wait.parity %barrier, %zero, %one : !llvm.ptr<3>, i32, i32"
    for first_wait, words in ((wait, "may pass before phase 1"), ("", "nothing has waited")):
        report = verify(program.replace("FIRST_WAIT", first_wait), "--target=sm_90a", status=1)
        assert any(h["kind"] == "wrong-phase" and words in h["message"] for h in report["hazards"])
