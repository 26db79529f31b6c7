"""GPU programs that no schedule of ours made: each runs, and compiles in one command."""

import numpy as np
import pytest
from harness import count, heddle, verify
from launches import SHARED, launch, outline, run

WORDS = "memref<64xi32>"
INPUT = (np.arange(64) * 37 % 101 - 50).astype("i4")
LANES = np.arange(64)


def compiles(program, chip, folder):
    heddle("apply", "-", f"--target={chip}", "--emit=bin", "-o", folder / "binary", stdin=program)


def on_words(body, threads="64, 1, 1", **options):
    """The body turns %own, a thread's word of the input, into %got."""
    lines = f"""%own = memref.load %in[%tx] : {WORDS}
    %zero = arith.constant 0 : i32
    %all = arith.constant -1 : i32
    %c63 = arith.constant 63 : index
    %peer = arith.subi %c63, %tx : index
    %is_first = arith.cmpi eq, %tx, %c0 : index
    {body}
    memref.store %got, %out[%tx] : {WORDS}"""
    return launch(f"%in: {WORDS}, %out: {WORDS}", lines, threads, **options)


def per_warp(function):
    return np.repeat(function(INPUT.reshape(2, 32), axis=1), 32)


TILE = f"memref<64xi32, {SHARED}>"
SWAP = f"""memref.store %own, %tile[%tx] : {TILE}
gpu.barrier
%got = memref.load %tile[%peer] : {TILE}"""
DYNAMIC = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
%tile = memref.view %bytes[%c32][] : memref<?xi8, {SHARED}> to {TILE}
memref.store %zero, %fixed[%tx] : {TILE}"""
MBARRIER = f"!nvgpu.mbarrier.group<memorySpace = {SHARED}>"


def accumulating(update):
    return on_words(
        f"""scf.if %is_first {{ memref.store %zero, %tile[%c0] : {TILE} }}
        gpu.barrier
        {update}
        gpu.barrier
        %got = memref.load %tile[%c0] : {TILE}""",
        workgroup=f"%tile : {TILE}",
    )


PROGRAMS = {
    "attribution": (on_words(SWAP, workgroup=f"%tile : {TILE}"), INPUT[::-1]),
    "alloc": (on_words(f"%tile = memref.alloc() : {TILE}\n{SWAP}"), INPUT[::-1]),
    "alloc on the host": (on_words(SWAP, host=f"%tile = memref.alloc() : {TILE}"), INPUT[::-1]),
    "global": (
        f'memref.global "private" @tile : {TILE}\n'
        + on_words(f"%tile = memref.get_global @tile : {TILE}\n{SWAP}"),
        INPUT[::-1],
    ),
    "dynamic beside static": (
        on_words(
            f"{DYNAMIC}\n{SWAP}",
            workgroup=f"%fixed : {TILE}",
            host="%size = arith.constant 288 : i32",
            extra="dynamic_shared_memory_size %size",
        ),
        INPUT[::-1],
    ),
    "own alloc and copy": (
        on_words(f"""%mine = memref.alloc() : {WORDS}
        memref.copy %in, %mine : {WORDS} to {WORDS}
        %got = memref.load %mine[%peer] : {WORDS}
        memref.dealloc %mine : {WORDS}"""),
        INPUT[::-1],
    ),
    "own array": (
        on_words(f"""%mine = memref.alloca() : {WORDS}
        scf.for %i = %c0 to %x step %c1 {{
          %word = memref.load %in[%i] : {WORDS}
          memref.store %word, %mine[%i] : {WORDS}
        }}
        %got = memref.load %mine[%peer] : {WORDS}"""),
        INPUT[::-1],
    ),
    "constant table": (
        f'memref.global "private" constant @table : {WORDS} = dense<{list(range(0, 128, 2))}>\n'
        + on_words(f"""%table = memref.get_global @table : {WORDS}
        %got = memref.load %table[%tx] : {WORDS}"""),
        2 * LANES,
    ),
    "call": (
        f"""func.func private @fetch(%from: {WORDS}, %at: index) -> i32 {{
          %word = memref.load %from[%at] : {WORDS}
          return %word : i32
        }}\n"""
        + on_words(f"%got = func.call @fetch(%in, %peer) : ({WORDS}, index) -> i32"),
        INPUT[::-1],
    ),
    "all_reduce": (
        on_words("%got = gpu.all_reduce add %own {} : (i32) -> i32"),
        [INPUT.sum()] * 64,
    ),
    "all_reduce of a warp and a bit": (
        on_words("%got = gpu.all_reduce maxsi %own uniform {} : (i32) -> i32", "37, 1, 1"),
        [INPUT[:37].max()] * 37,
    ),
    "subgroup_reduce": (
        on_words("%got = gpu.subgroup_reduce add %own : (i32) -> i32"),
        per_warp(np.sum),
    ),
    "subgroup_reduce of a part of a warp, in f16": (
        on_words(
            """%narrow = arith.sitofp %own : i32 to f16
            %sum = gpu.subgroup_reduce add %narrow : (f16) -> f16
            %got = arith.fptosi %sum : f16 to i32""",
            "20, 1, 1",
        ),
        [INPUT[:20].sum()] * 20,
    ),
    "rotate": (
        on_words("%got, %valid = gpu.rotate %own, 3, 32 : i32"),
        INPUT[LANES & 32 | (LANES + 3) % 32],
    ),
    "an atomic product of floats": (
        on_words(
            f"""%one = arith.constant 1.0 : f32
            %minus = arith.constant -1.25 : f32
            scf.if %is_first {{ memref.store %one, %word[] : memref<f32, {SHARED}> }}
            gpu.barrier
            %old = memref.atomic_rmw mulf %minus, %word[] : (f32, memref<f32, {SHARED}>) -> f32
            gpu.barrier
            %product = memref.load %word[] : memref<f32, {SHARED}>
            %got = arith.fptosi %product : f32 to i32""",
            "9, 1, 1",
            workgroup=f"%word : memref<f32, {SHARED}>",
        ),
        [-7] * 9,
    ),
    "redux": (on_words("%got = nvvm.redux.sync min %own, %all : i32 -> i32"), per_warp(np.min)),
    "vote": (
        on_words("""%is_least = arith.constant -50 : i32
        %holds = arith.cmpi ne, %own, %is_least : i32
        %every = nvvm.vote.sync all %all, %holds -> i1
        %got = arith.extui %every : i1 to i32"""),
        [0] * 32 + [1] * 32,
    ),
    "subgroup ids": (
        on_words("""%id = gpu.subgroup_id : index
        %count = gpu.num_subgroups : index
        %sum = arith.addi %id, %count : index
        %got = arith.index_cast %sum : index to i32"""),
        LANES // 32 + 2,
    ),
    "shuffle of a part of a warp": (
        on_words(
            """%one = arith.constant 1 : i32
            %width = arith.constant 8 : i32
            %got, %valid = gpu.shuffle xor %own, %one, %width : i32""",
            "8, 1, 1",
        ),
        INPUT[LANES[:8] ^ 1],
    ),
    "atomic": (
        accumulating(f"%old = memref.atomic_rmw addi %own, %tile[%c0] : (i32, {TILE}) -> i32"),
        [INPUT.sum()] * 64,
    ),
    "compare and swap": (
        accumulating(f"""%old = memref.generic_atomic_rmw %tile[%c0] : {TILE} {{
        ^bb0(%held: i32):
          %new = arith.subi %held, %own : i32
          memref.atomic_yield %new : i32
        }}"""),
        [-INPUT.sum()] * 64,
    ),
    "masked load": (
        on_words(f"""%fill = arith.constant dense<1> : vector<4xi32>
        %left = arith.addi %peer, %c1 : index
        %mask = vector.create_mask %left : vector<4xi1>
        %four = vector.maskedload %in[%tx], %mask, %fill
            : {WORDS}, vector<4xi1>, vector<4xi32> into vector<4xi32>
        %got = vector.reduction <add>, %four : vector<4xi32> into i32"""),
        np.convolve(np.pad(INPUT, (0, 3), constant_values=1), np.ones(4), "valid"),
    ),
    "mbarrier with a token": (
        on_words(
            f"""%group = nvgpu.mbarrier.create -> {MBARRIER}
            nvgpu.mbarrier.init %group[%c0], %nx, predicate = %is_first : {MBARRIER}
            gpu.barrier
            memref.store %own, %tile[%tx] : {TILE}
            %token = nvgpu.mbarrier.arrive %group[%c0] : {MBARRIER} -> !nvgpu.mbarrier.token
            scf.while : () -> () {{
              %done = nvgpu.mbarrier.test.wait %group[%c0], %token
                  : {MBARRIER}, !nvgpu.mbarrier.token
              %true = arith.constant true
              %again = arith.xori %done, %true : i1
              scf.condition(%again)
            }} do {{ scf.yield }}
            %got = memref.load %tile[%peer] : {TILE}""",
            workgroup=f"%tile : {TILE}",
        ),
        INPUT[::-1],
    ),
    "a token in a loop": (
        on_words(
            f"""%copy = nvgpu.device_async_copy %in[%peer], %tile[%tx], 1 : {WORDS} to {TILE}
            %first = nvgpu.device_async_create_group %copy
            %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%group = %first)
                -> !nvgpu.device.async.token {{
              %next = nvgpu.device_async_create_group %group
              scf.yield %next : !nvgpu.device.async.token
            }}
            nvgpu.device_async_wait %last
            %got = memref.load %tile[%tx] : {TILE}""",
            workgroup=f"%tile : {TILE}",
        ),
        INPUT[::-1],
    ),
    "rcp": (
        on_words("""%eights = arith.constant dense<0.125> : vector<2x2xf32>
        %both = nvgpu.rcp %eights {rounding = approx, ftz} : vector<2x2xf32>
        %one = vector.extract %both[1, 1] : f32 from vector<2x2xf32>
        %got = arith.fptosi %one : f32 to i32"""),
        [8] * 64,
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_what_each_thread_gets(name, tmp_path):
    program, expected = PROGRAMS[name]
    result = run(program, "sm_80", tmp_path, INPUT, INPUT)
    assert list(result[: len(expected)]) == list(expected)
    compiles(program, "sm_80", tmp_path)


ON_AMD_TOO = ["alloc", "dynamic beside static", "subgroup ids", "atomic", "call", "all_reduce"]


@pytest.mark.parametrize("name", [*ON_AMD_TOO, "own alloc and copy", "own array"])
def test_the_same_on_amd(name, tmp_path):
    program, expected = PROGRAMS[name]
    result = run(program, "gfx1100", tmp_path, INPUT, INPUT)
    assert list(result) == list(expected)
    compiles(program, "gfx1100", tmp_path)


def test_no_kind_of_shared_memory_is_left_to_malloc_or_overlaps():
    for name, extern in (("alloc", False), ("dynamic beside static", True)):
        ptx = heddle("apply", "-", "--emit=asm", stdin=PROGRAMS[name][0]).stdout
        assert "malloc" not in ptx and (".extern .shared" in ptx) == extern


ADD = f"%got = memref.atomic_rmw addi %own, %in[%c0] : (i32, {WORDS}) -> i32"
HAZARDS = {
    "an atomic beside plain loads": ("race", on_words(ADD)),
    "a failed assertion": (
        "failed-assertion",
        on_words('cf.assert %is_first, "100%"\n%got = arith.addi %own, %own : i32'),
    ),
    "a lane outside its mask": (
        "illegal-instruction",
        on_words(
            "%width = arith.constant 8 : i32\n"
            "%got, %valid = gpu.shuffle xor %own, %zero, %width : i32"
        ),
    ),
    "a shuffle of half a warp": (
        "divergent-warp",
        on_words("""%got = scf.if %is_first -> i32 {
          %sum = gpu.subgroup_reduce add %own uniform : (i32) -> i32
          scf.yield %sum : i32
        } else { scf.yield %own : i32 }"""),
    ),
    "a spin on what nobody writes": (
        "deadlock",
        on_words(
            f"""%got = scf.while : () -> i32 {{
              %seen = memref.atomic_rmw addi %zero, %in[%c0] : (i32, {WORDS}) -> i32
              %again = arith.cmpi eq, %seen, %own : i32
              scf.condition(%again) %seen : i32
            }} do {{ ^bb0(%last: i32): scf.yield }}""",
            "1, 1, 1",
        ),
    ),
    "a format with too few arguments": (
        "illegal-instruction",
        on_words('gpu.printf "%d %f %n", %own : i32\n%got = arith.addi %own, %own : i32'),
    ),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_hazards(name):
    kind, program = HAZARDS[name]
    assert kind in {hazard["kind"] for hazard in verify(program, status=1)["hazards"]}


def test_blocks_add_atomically_to_one_word(tmp_path):
    body = f"""%own = memref.load %in[%tx] : {WORDS}
    %old = memref.atomic_rmw addi %own, %out[%c0] : (i32, {WORDS}) -> i32"""
    program = launch(f"%in: {WORDS}, %out: {WORDS}", body, "64, 1, 1", blocks=9)
    assert run(program, "sm_80", tmp_path, INPUT, 0 * INPUT)[0] == 9 * INPUT.sum()


PRINTING = """func.func private @printMemrefF32(memref<*xf32>)
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.constant 0.5 : f32
  %stack = memref.alloca() : memref<2xf32>
  %any = memref.cast %stack : memref<2xf32> to memref<*xf32>
  gpu.host_register %any : memref<*xf32>
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : memref<2xf32>
  %t2 = gpu.memset async [%t1] %device, %half : memref<2xf32>, f32
  %t3 = gpu.launch async [%t2] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                   threads(%tx, %ty, %tz) in (%nx = %c2, %ny = %c1, %nz = %c1) {
    %x = memref.load %device[%tx] : memref<2xf32>
    gpu.printf "thread %lld has %5.2f, 100%%\\n", %tx, %x : index, f32
    %y = arith.addf %x, %x : f32
    memref.store %y, %stack[%tx] : memref<2xf32>
    gpu.printf "done\\n"
    gpu.terminator
  }
  %t4 = gpu.dealloc async [%t3] %device : memref<2xf32>
  gpu.wait [%t4]
  %task, %future = async.execute -> !async.value<f32> { async.yield %half : f32 }
  %awaited = async.await %future : !async.value<f32>
  vector.print %awaited : f32
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}"""


@pytest.mark.parametrize("form", [str, outline])
def test_host_code_and_printing(form, tmp_path):
    program = form(PRINTING)
    lines = heddle("run", "-", "--output-dir", tmp_path, stdin=program).stdout.splitlines()
    assert lines[:2] == [f"thread {thread} has  0.50, 100%" for thread in (0, 1)]
    assert lines[2:5] == ["done", "done", "0.5"] and lines[-1] == "[1,  1]"
    assert count(verify(program), "printf") == 2
    compiles(program, "sm_80", tmp_path)


def test_vector_accesses_get_the_width_that_can_be_proven():
    def copy(pitch):
        rows = f"memref<32x{pitch}xf32>"
        body = f"""%v = vector.load %in[%tx, %c0] : {rows}, vector<4xf32>
        vector.store %v, %out[%tx, %c0] : {rows}, vector<4xf32>"""
        return set(verify(launch(f"%in: {rows}, %out: {rows}", body))["instructions"])

    for pitch, bits in ((4, 128), (6, 64), (5, 32)):
        assert copy(pitch) == {f"ld.global.b{bits}", f"st.global.b{bits}"}


@pytest.mark.parametrize(
    ("last", "phrase"),
    [
        ("memref.store %one, %x[%c4] : memref<4xf32>", "out-of-bounds access"),
        ("memref.dealloc %x : memref<4xf32>", "frees an argument"),
    ],
)
def test_host_code_that_misuses_an_argument(last, phrase, tmp_path):
    program = f"""func.func @f(%x: memref<4xf32>) {{
      %c4 = arith.constant 4 : index
      %one = arith.constant 1.0 : f32
      {last}
      return
    }}"""
    np.save(tmp_path / "x.npy", np.zeros(4, "f4"))
    flags = ["--input", tmp_path / "x.npy", "--output-dir", tmp_path / "out"]
    assert phrase in heddle("run", "-", *flags, stdin=program, status=1).stderr
