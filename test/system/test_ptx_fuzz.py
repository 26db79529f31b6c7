"""Damaged and oversized code gets an answer from `heddle simulate`, never a crash or a hang.

As a script, it tries more mutants and keeps those that fail:
    python test_ptx_fuzz.py FIRST_SEED COUNT FOLDER
"""

import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import HEDDLE, heddle
from ptx_forms import FORMS

HEADER = ".version 8.3\n.target sm_90a\n.address_size 64\n"
DECLARATIONS = """.file 1 "/source" "fuzz\\303\\251.cu"
.const .align 4 .f32 table[2][2] = {{1.5, -2e3}, {0f3F800000, 4}};
.global .align 8 .u32 counter = 2 * (3 + 4);
.global .u64 pointer = generic(counter) + 4;
.extern .shared .align 16 .b8 dynamic[];
.extern .func (.param .b32 y) __nv_expf(.param .b32 x);
.func (.param .b32 result) twice(.param .b32 value) {
.reg .b32 %v;
ld.param.b32 %v, [value];
shl.b32 %v, %v, 1;
st.param.b32 [result], %v;
ret;
}
"""
START = """.visible .entry fuzzed(.param .u64 .ptr .global .align 16 data,
  .param .align 64 .b8 map[128]) .maxntid 128, 1, 1 .minnctapersm 1 {
.reg .pred %p<3>;
.reg .b16 %h<2>;
.reg .b32 %r<12>;
.reg .b64 %a<4>;
.reg .v2 .f32 %pair;
.shared .align 1024 .b8 tile[4096];
.shared .align 8 .b64 full;
.local .align 8 .b8 stack[16];
.loc 1 7 3
mov.u32 %r0, %tid.x;
setp.eq.u32 %p0, %r0, 0;
ld.param.u64 %a0, [data];
mad.wide.u32 %a1, %r0, 16, %a0;
mov.u32 %r1, tile;
mad.lo.u32 %r1, %r0, 16, %r1;
ld.global.v4.b32 {%r4, %r5, %r6, %r7}, [%a1];
"""
FILL = """st.shared.v4.b32 [%r1], {%r4, %r5, %r6, %r7};
fence.proxy.async;
bar.sync 0;
"""
# None has a loop, since a mutant's might rightly never end.
BODIES = [
    """ld.const.v2.f32 %pair, [table+8];
add.f32 %r4, %pair.x, 0f40000000;
st.local.u32 [stack+4], %r4;
cvta.local.u64 %a2, stack;
ld.u32 %r5, [%a2+4];
ld.global.u64 %a3, [pointer];
mov.b32 {%h0, %h1}, %r5;
mov.b64 %a2, {%r4, %r5};
{ /* a call */
.param .b32 in, out;
st.param.b32 [in], %r5;
call.uni (out), twice, (in);
call (out), __nv_expf, (out);
ld.param.b32 %r6, [out];
}
and.b32 %r2, %r0, 1;
TARGETS: .branchtargets EVEN, ODD;
brx.idx %r2, TARGETS;
EVEN: @!%p0 bra ODD;
.pragma "nounroll";
ODD: setp.lt.and.s32 %p1|%p2, %r4, -1, !%p0;
""",
    """atom.acq_rel.gpu.global.add.u32 %r4, [counter], 1;
atom.cas.b32 %r5, [%a1], %r4, 2;
red.global.add.noftz.f16x2 [%a1+4], %r5;
fence.sc.cluster;
cp.async.cg.shared.global.L2::128B [%r1], [%a1], 16, 8;
cp.async.commit_group;
cp.async.wait_group 0;
barrier.cluster.arrive.release.aligned;
barrier.cluster.wait;
mapa.shared::cluster.u32 %r2, %r1, 0;
ld.shared::cluster.u32 %r6, [%r2];
shfl.sync.bfly.b32 %r6|%p1, %r6, 1, 31, 0xffffffff;
elect.sync %r7|%p2, -1;
bar.warp.sync -1;
barrier.sync 1, 128;
""",
    FILL
    + """ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%r4, %r5, %r6, %r7}, [%r1];
mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r8, %r9, %r10, %r11},
  {%r4, %r5, %r6, %r7}, {%r4, %r5}, {%r8, %r9, %r10, %r11};
mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32 {%r8, %r9}, {%r4}, {%r5}, {%r8, %r9};
mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r8, %r9}, {%r4, %r5}, {%r6, %r7},
  {%r8, %r9}, 0x44444444, 0;
wmma.load.a.sync.aligned.row.m16n16k16.shared.bf16 {%r4, %r5, %r6, %r7}, [tile], 16;
bar.sync 0;
stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r1], {%r8, %r9};
""",
    FILL
    + """mov.u64 %a2, tile;
bfe.u64 %a2, %a2, 4, 14;
or.b64 %a2, %a2, 0x800040000;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r4, %r5, %r6, %r7}, %a2, %a2, 1, 1, -1, 0, 0;
wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%r4, %r5, %r6, %r7},
  {%r8, %r9, %r10, %r11}, %a2, 0;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
""",
    """@%p0 mbarrier.init.shared.b64 [full], 1;
bar.sync 0;
cvta.param.u64 %a2, map;
@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 320;
@%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
  [tile], [%a2, {0, 8}], [full];
@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
  [tile+256], [%a0], 64, [full];
mbarrier.try_wait.parity.shared.b64 %p1, [full], 0;
@%p0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%a2, {8, 0}], [tile];
@%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%a0+2048], [tile], 32;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
""",
]
END = """st.global.v4.b32 [%a1], {%r4, %r5, %r6, %r7};
ret;
}
.section .debug_str { .b8 1, 2 }
"""
IR = """target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global [128 x i32] poison, align 16
@table = addrspace(4) constant [2 x float] [float 1.5, float -2.0]
define internal i32 @twice(i32 %value) {
%result = shl i32 %value, 1
ret i32 %result
}
define amdgpu_kernel void @fuzzed(ptr addrspace(1) %data, i32 %n) {
%stack = alloca [4 x i32], align 16, addrspace(5)
%thread = call i32 @llvm.amdgcn.workitem.id.x()
%at = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %thread
%words = load <4 x i32>, ptr addrspace(1) %at, align 16
call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %stack, ptr addrspace(1) %at, i32 16, i1 false)
%own = getelementptr i32, ptr addrspace(3) @lds, i32 %thread
%doubled = call i32 @twice(i32 %thread)
store i32 %doubled, ptr addrspace(3) %own, align 4
fence syncscope("workgroup") release
call void @llvm.amdgcn.s.barrier()
%old = atomicrmw add ptr addrspace(3) @lds, i32 1 syncscope("workgroup") monotonic
%moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %old, i32 177, i32 15, i32 15, i1 false)
%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %at, i16 0, i64 16, i32 0)
%halves = call <4 x half> @llvm.amdgcn.raw.ptr.buffer.load.v4f16(ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
%floats = sitofp <4 x i32> %words to <4 x float>
%sums = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %halves, <4 x half> %halves, <4 x float> %floats, i32 0, i32 0, i32 0)
%factor = load float, ptr addrspace(4) @table, align 4
%quotient = sdiv i32 %moved, %n
switch i32 %quotient, label %other [ i32 1, label %end ]
other:
%changed = insertelement <4 x float> %sums, float %factor, i32 2
%turned = shufflevector <4 x float> %changed, <4 x float> %sums, <4 x i32> <i32 3, i32 6, i32 1, i32 0>
br label %end
end:
%out = phi <4 x float> [ %sums, %0 ], [ %turned, %other ]
store <4 x float> %out, ptr addrspace(1) %at, align 16
ret void
}
"""  # noqa: E501
NUMBERS = [0, 1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 128, 255, 256, 1024, 65536, -1]
NUMBERS += [2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 1, 2**64]
WORDS = [
    ".pred .b8 .s8 .u16 .b32 .s32 .u32 .b64 .s64 .b128 .f16 .f16x2 .bf16 .tf32 .f32 .f64 .e4m3 .s4",
    ".global .shared .shared::cluster .local .const .param .reg .v2 .v4 .v8",
    '{} () [] _ ! - | , ; : @ < = { } [ ] ( ) /* // " \\ \xe9 0f 0d7FF0000000000000 1e999 %tid.w',
]
IR_TYPES = ["i1", "i8", "i16", "i24", "i32", "i64", "i128", "half", "bfloat", "float", "double"]
TOKEN = re.compile(r"\.?[\w%$]+(?:::\w+)*|\s+|.", re.S)


def make_arithmetic(rng):
    def enclose(text, result, operands):
        kinds = zip("DABC", (result, *operands), strict=False)
        registers = "".join(f".reg .{'pred' if k == 'pred' else 'b64'} {n}; " for n, k in kinds)
        return f"{{ {registers}\n{text} }}\n"

    return "".join(enclose(*form) for form in rng.sample(FORMS, 12))


def mutate(text, rng, is_ir):
    tokens = TOKEN.findall(text)
    at = rng.choice([i for i, token in enumerate(tokens) if not token.isspace()])
    token, how = tokens[at], rng.random()
    if how < 0.15:
        lines = text.splitlines(keepends=True)
        line = rng.randrange(len(lines))
        lines[line : line + 1] = rng.choice([[], [lines[line]] * 2, [rng.choice(lines)]])
        return "".join(lines)
    if how < 0.17:
        return text[: rng.randrange(1, len(text) + 1)] + "x"
    if how < 0.3:
        tokens[at] = rng.choice(["", token * 2, rng.choice(tokens), rng.choice(WORDS[2].split())])
    elif is_ir and how < 0.5:
        return text.replace(rng.choice(["i32", "half", "float", "4 x"]), rng.choice(IR_TYPES))
    elif how < 0.55 or is_ir:
        places = [i for i, token in enumerate(tokens) if token.isdigit()] or [at]
        tokens[rng.choice(places)] = str(rng.choice(NUMBERS))
    else:
        # A word of the same sort gets past the parser.
        at = rng.choice([i for i, token in enumerate(tokens) if token[-1].isalnum()] or [at])
        token = tokens[at]
        groups = [words.split() for words in WORDS if token in words.split()]
        same = [t for t in tokens if t[0] == token[0] or t[0].isalpha() and token[0].isalpha()]
        tokens[at] = rng.choice(groups[0] if groups else same)
    return "".join(tokens)


def make_code(seed, mutations=None):
    """One seed in eight gives AMD's IR."""
    rng, is_ir = random.Random(seed), seed % 8 == 7
    body = IR if is_ir else BODIES[seed % 8] if seed % 8 < len(BODIES) else make_arithmetic(rng)
    parts = [body] if is_ir else [HEADER + DECLARATIONS + START, body, END]
    for _ in range(rng.choice([1, 1, 2, 3]) if mutations is None else mutations):
        part = 0 if is_ir else rng.choice([0, 0, 1, 1, 1, 1, 1, 1, 1, 2])
        parts[part] = mutate(parts[part] or ";", rng, is_ir)
    return "".join(parts), is_ir


def simulate(code, is_ir, folder):
    """Returns the exit status, and what was wrong with the answer, if anything was."""
    path, data, mapped = (folder / n for n in ("k.ll" if is_ir else "k.ptx", "x.npy", "m.npy"))
    path.write_text(code)
    np.save(data, np.arange(1024, dtype=np.int32))
    np.save(mapped, np.zeros((16, 16), np.int32))
    command = [HEDDLE, "simulate", path, "--grid=1", "--block=128", f"--arg={data}"]
    command += ["--target=gfx942", "--arg=i32:3"] if is_ir else ["--target=sm_90a"]
    command += [f"--output-dir={folder}"] + ([] if is_ir else [f"--arg=map:{mapped}:8x8"])
    try:
        done = subprocess.run(command, capture_output=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        return None, "it hangs"
    said = done.stderr.decode(errors="replace")
    # Heddle catches a signal, and says so in place of dying by it.
    crashed = re.search("stopped by a fault|divided an integer by zero|terminate called", said)
    if crashed or done.returncode not in (0, 1) or (done.returncode == 1) != ("error: " in said):
        return done.returncode, f"exit {done.returncode}: {said}"
    return done.returncode, None


@pytest.mark.parametrize("seed", range(8))
def test_the_unmutated_kernels_pass(seed, tmp_path):
    assert simulate(*make_code(seed, mutations=0), tmp_path) == (0, None)


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_mutants_get_an_answer(first, tmp_path):
    answers = {seed: simulate(*make_code(seed), tmp_path) for seed in range(first, first + 40)}
    assert not {seed: fault for seed, (_, fault) in answers.items() if fault}
    assert {status for status, _ in answers.values()} == {0, 1}


def kernel(body="", declarations="", parameters=""):
    return f"{HEADER}{declarations}\n.entry k({parameters}) {{\n{body}\n}}\n"


def calls(depth, each=1, innermost=""):
    functions = [f".func f0() {{ {innermost} }}"]
    functions += [f".func f{i + 1}() {{ {f'call f{i};' * each} }}" for i in range(depth - 1)]
    return kernel(f"call f{depth - 1};", "\n".join(functions))


def shared_variables(count):
    return kernel("".join(f".shared .b32 s{i};\n" for i in range(count)))


def variable(space, size):
    return kernel(".reg .b64 a; mov.u64 a, v;", f".{space} .b8 v[{size}];")


def run(code, folder, status):
    (folder / "k.ptx").write_text(code)
    flags = ["--target=sm_90a", "--grid=1", "--block=1", f"--output-dir={folder}"]
    return heddle("simulate", folder / "k.ptx", *flags, status=status).stderr


# What makes a kernel of a size, the largest size, and the error for one more.
LIMITS = {
    "blocks": (lambda n: kernel("{" * (n - 1) + "}" * (n - 1)), 64, "nest at most 64 deep"),
    "calls": (lambda n: calls(n - 1), 64, "calls may nest at most 64 deep"),
    "numbers": (lambda n: kernel(f".reg .b64 a; mov.u64 a, {n};"), 2**64 - 1, "up to 64 bits"),
    "alignment": (lambda n: kernel(f".local .align {2**n} .b8 v;"), 16, "up to 65536"),
    "shared variables": (shared_variables, 62, "at most 62 shared variables"),
    "local memory": (lambda n: kernel(f".local .b8 v[{n}];"), 512 << 10, "at most 524288 bytes"),
    "constants": (lambda n: variable("const", n), 128 << 10, "at most 131072 bytes"),
    "a global variable": (lambda n: variable("global", n), 1 << 30, "larger than 1 GiB"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_exact(name, tmp_path):
    make, most, message = LIMITS[name]
    run(make(most), tmp_path, status=0)
    assert re.search(rf"k\.ptx:\d+: .*{message}", run(make(most + 1), tmp_path, status=1))


def operand(text):
    return kernel(f".reg .b32 r; mov.b32 r, {text};")


REFUSALS = {
    "parentheses": (operand("(" * 100_000), "nest at most 64 deep"),
    "addresses": (operand("[" * 100_000), "nest at most 64 deep"),
    "signs": (operand("-!" * 100_000), "nest at most 64 deep"),
    "initial values": (kernel("", ".global .b8 v[] = " + "{" * 100_000), "nest at most 64 deep"),
    "registers": (kernel(".reg .b32 r<18446744073709551615>;"), "at most 2097152 values"),
    "statements": (
        calls(40, 2, "".join(f"label{i}: " for i in range(64))),
        "at most 4194304 statements",
    ),
    "recursion": (kernel("call f;", ".func f() { call f; }"), "is it recursive?"),
    "parameters": (kernel(parameters=".param .b8 p[200000]"), "at most 131072 bytes"),
    "a size that overflows": (variable("shared", "4294967296][4294967296"), "larger than 1 GiB"),
    "an odd alignment": (kernel(".local .align 3 .b8 v;"), "must be a power of two"),
    "short addresses": (kernel().replace("size 64", "size 32"), "only addresses of 64 bits"),
    "an open comment": (kernel("/*"), "this comment never ends"),
    "an open string": (kernel('.pragma "a'), "this string never ends"),
    "an open kernel": (kernel("{"), "but found the end"),
    "a zero byte": (kernel("\0"), "a zero byte"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_says_where_and_why(name, tmp_path):
    code, message = REFUSALS[name]
    said = run(code, tmp_path, status=1)
    assert re.search(r"k\.ptx:\d+:", said) and message in said


def test_a_file_may_have_256_mib(tmp_path):
    with (tmp_path / "k.ptx").open("wb") as file:
        file.truncate((256 << 20) + 1)
    flags = ["--target=sm_90a", "--grid=1", "--block=1"]
    assert "256 MiB" in heddle("simulate", tmp_path / "k.ptx", *flags, status=1).stderr


if __name__ == "__main__":
    first, count, kept = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    kept.mkdir(exist_ok=True)
    for seed in range(first, first + count):
        code, is_ir = make_code(seed)
        if fault := simulate(code, is_ir, kept)[1]:
            (kept / f"{seed}.{'ll' if is_ir else 'ptx'}").write_text(code)
            print(f"seed {seed}: {fault}", flush=True)
