"""One PTX kernel that runs each ordinary instruction on edge cases and seeded values.

As a script, it runs that kernel on the first GPU and saves what the card computed:
    python ptx_forms.py OUTPUT.npz
"""

import ctypes
import random
import re
import sys
from itertools import product

import numpy as np

THREADS = 96
# Exponent and fraction bits.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
KINDS = [*FLOATS, "f16x2", "bf16x2", "i16", "i32", "i64", "small", "pred"]
ROUNDINGS = ["rn", "rz", "rm", "rp"]
INTEGERS = [sign + bits for bits in ("16", "32", "64") for sign in "su"]


def get_bits(kind):
    if kind in ("small", "pred", "f16x2", "bf16x2", "tf32"):
        return 1 if kind == "pred" else 32
    return 16 if kind.endswith("x2") else max(16, int(re.sub(r"\D", "", kind)))


def get_kind(name):
    return name if name in KINDS else f"i{get_bits(name)}"


def draw(kind, rng):
    if kind.endswith("x2"):
        return draw(kind[:-2], rng) << 16 | draw(kind[:-2], rng)
    if kind in ("small", "pred"):
        return rng.choice([0, 1]) if kind == "pred" else rng.choice([*range(35), 63, 64, 65, 255])
    bits = get_bits(kind)
    if kind not in FLOATS:
        edges = [0, 1, 2, -1, -2, 1 << bits - 1, (1 << bits - 1) - 1, rng.randrange(-300, 300)]
        return rng.choice(edges + [rng.getrandbits(bits)] * 8) % (1 << bits)
    exponents, fractions = FLOATS[kind]
    top, bias, ones = (1 << exponents) - 1, (1 << exponents - 1) - 1, (1 << fractions) - 1
    near = [min(top - 1, max(0, bias + rng.randrange(-k, k + 1))) for k in (1, 2, 3, 4, 9, 17, 34)]
    exponent = rng.choice([0, 0, 1, top - 1, top, *near, *near])
    some = rng.getrandbits(fractions)
    # Short fractions make ties when they narrow.
    short = some >> (cut := max(0, fractions - rng.choice([1, 3, 4, 8, 11]))) << cut
    fraction = rng.choice([0, 0, ones, short, short, some, some, some])
    return rng.getrandbits(1) << bits - 1 | exponent << fractions | fraction


def make_inputs():
    rng = random.Random(7)
    return np.array([draw(k, rng) for k in KINDS for _ in range(3 * THREADS)], np.uint64)


def list_forms():
    """Yields an instruction's text, and the types of its result and its operands."""

    def plain(name, result, *operands):
        return f"{name} D, {', '.join('ABC'[: len(operands)])};", result, operands

    def same(name, kind, count):
        return plain(f"{name}.{kind}", kind, *[kind] * count)

    for t in INTEGERS:
        for name in ("add", "sub", "mul.lo", "mul.hi", "min", "max"):
            yield same(name, t, 2)
        for name in ("div", "rem"):
            yield f"or.b{t[1:]} B, B, 2; {name}.{t} D, A, B;", t, (t, t)
        for name in ("mad.lo", "mad.hi", "sad"):
            yield same(name, t, 3)
        yield plain(f"shr.{t}", t, t, "small")
        for test in ["eq", "lt", "ge"] + (["lo", "hs"] if t[0] == "u" else ["ne", "le", "gt"]):
            yield plain(f"setp.{test}.{t}", "pred", t, t)
        if t[1:] != "64":
            wide = f"{t[0]}{2 * int(t[1:])}"
            yield plain(f"mul.wide.{t}", wide, t, t)
            yield plain(f"mad.wide.{t}", wide, t, t, wide)
        if t[1:] != "16":
            yield plain(f"bfe.{t}", t, t, "small", "small")
            yield plain(f"bfind.{t}", "u32", t)
            yield plain(f"bfind.shiftamt.{t}", "u32", t)
        if t[0] == "s":
            yield from (same(name, t, 1) for name in ("abs", "neg"))
    for t in ("b16", "b32", "b64"):
        yield from (same(name, t, 2) for name in ("and", "or", "xor"))
        yield from (same(name, t, 1) for name in ("not", "cnot"))
        yield plain(f"shl.{t}", t, t, "small")
        yield plain(f"selp.{t}", t, t, t, "pred")
    for t in ("b32", "b64"):
        yield from (plain(f"{name}.{t}", "u32", t) for name in ("popc", "clz"))
        yield same("brev", t, 1)
        yield f"bfi.{t} D, A, B, C, 9;", t, (t, t, "small")
    for t, half in product(("s32", "u32"), ("lo", "hi")):
        yield same(f"mul24.{half}", t, 2)
        yield same(f"mad24.{half}", t, 3)
        yield plain(f"dp2a.{half}.{t}.s32", t, t, t, t)
    for mode in ("clamp", "wrap"):
        yield from (plain(f"shf.{s}.{mode}.b32", "b32", "b32", "b32", "small") for s in "lr")
        yield from (plain(f"szext.{mode}.{t}", t, t, "small") for t in ("s32", "u32"))
        yield plain(f"bmsk.{mode}.b32", "b32", "small", "small")
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        yield plain(f"prmt.b32{mode}", "b32", "b32", "b32", "b32")
    for name in ("add.sat.s32", "sub.sat.s32", "min.relu.s32", "add.s16x2", "max.u16x2"):
        yield plain(name, "s32", "s32", "s32")
    for name in ("dp4a.u32.u32", "dp4a.s32.u32", "dp4a.s32.s32", "slct.u32.s32"):
        yield plain(name, "s32", "s32", "s32", "s32")
    yield plain("slct.ftz.u32.f32", "u32", "u32", "u32", "f32")
    yield plain("cvt.pack.sat.s16.s32", "u32", "s32", "s32")
    yield plain("cvt.pack.sat.u8.s32.b32", "u32", "s32", "s32", "b32")
    for text in (
        "lop3.b32 D, A, B, C, 0xE4;",
        "add.cc.u32 D, A, B; addc.u32 D, C, 0;",
        "sub.cc.u32 D, A, B; subc.cc.u32 D, C, A; subc.u32 D, D, B;",
        "mad.lo.cc.u32 D, A, B, C; madc.hi.u32 D, A, B, 0;",
        "shfl.sync.up.b32 D, A, 3, 0x1800, -1;",
        "shfl.sync.down.b32 D, A, 5, 0x101f, -1;",
        "shfl.sync.idx.b32 D, A, B, 31, -1;",
        "redux.sync.min.s32 D, A, -1;",
        "match.any.sync.b32 D, A, -1;",
        "movmatrix.sync.aligned.m8n8.trans.b16 D, A;",
        "activemask.b32 D;",
        "mov.u32 D, %lanemask_le;",
    ):
        yield text, "u32", ("u32",) * 3
    yield "vote.sync.ballot.b32 D, !A, -1;", "u32", ("pred",)
    yield "bar.red.popc.u32 D, 1, A;", "u32", ("pred",)

    for t, r in product(("f32", "f64"), ROUNDINGS):
        for name, count in (("add", 2), ("mul", 2), ("fma", 3), ("div", 2), ("sqrt", 1)):
            yield same(f"{name}.{r}", t, count)
    for flag in ("ftz", "sat"):
        for name, count in (("sub", 2), ("mul", 2), ("fma.rn", 3)):
            yield from (same(f"{name}.{flag}", t, count) for t in ("f32", "f16"))
    for t in ("f16", "f16x2", "bf16", "bf16x2"):
        for name, count in (("add", 2), ("mul", 2), ("fma.rn", 3), ("fma.rn.relu", 3)):
            yield same(name, t, count)
    for t in ("f16", "f16x2", "bf16", "f32", "f64"):
        yield from (same(name, t, 1) for name in ("abs", "neg"))
        yield from (same(name, t, 2) for name in ("min", "max"))
        if t != "f64":
            yield from (same(name, t, 2) for name in ("max.NaN", "min.xorsign.abs"))
    for t in ("f32", "f64"):
        yield same("copysign", t, 2)
        yield same("rcp.rn", t, 1)
        for test in ("finite", "infinite", "number", "notanumber", "normal", "subnormal"):
            yield plain(f"testp.{test}.{t}", "pred", t)
    for test in ("eq", "ne", "lt", "ge", "equ", "neu", "leu", "gtu", "num", "nan"):
        yield from (plain(f"setp.{test}.{t}", "pred", t, t) for t in ("f16", "f32"))
    yield plain("setp.lt.and.ftz.f32", "pred", "f32", "f32", "pred")
    yield plain("set.lt.u32.f32", "u32", "f32", "f32")
    yield plain("set.ge.f32.s32", "f32", "s32", "s32")
    yield plain("set.gt.f16x2.f16x2", "f16x2", "f16x2", "f16x2")
    yield plain("set.gt.u32.f16x2", "u32", "f16x2", "f16x2")
    for name in ("rcp", "sqrt", "rsqrt", "ex2", "lg2"):
        yield from (same(f"{name}.approx{ftz}", "f32", 1) for ftz in ("", ".ftz"))
    yield from (same("tanh.approx", t, 1) for t in ("f16", "f32"))
    yield from (same(f"div.{how}", "f32", 2) for how in ("full", "approx"))
    yield from (same(f"{name}.approx.ftz", "f64", 1) for name in ("rcp", "rsqrt"))

    def convert(flags, to, source):
        return plain(f"cvt{flags}.{to}.{source}", to, source)

    for to, source in product(["s8", "u8", *INTEGERS], ("s8", "u16", "s32", "u64")):
        yield convert("", to, source)
    for to, source in product(("s8", "u8", "s16", "u32"), ("s32", "s64", "u64")):
        yield convert(".sat", to, source)
    for t, r in product(FLOATS, ROUNDINGS):
        yield convert(f".{r}i", t, t)
        yield from (convert(f".{r}i", to, t) for to in ("s32", "u64"))
        yield from (convert(f".{r}", t, source) for source in ("s32", "u64"))
        for source in ("f32", "f64"):
            if get_bits(source) > get_bits(t):
                yield convert(f".{r}", t, source)
    for to, source in product(("s8", "u16", "u32", "s64"), ("f32", "f64")):
        yield convert(".rzi", to, source)
    for to, source in (("f32", "f16"), ("f32", "bf16"), ("f64", "f16"), ("f64", "f32")):
        yield convert("", to, source)
    yield from (convert(flags, "f32", "f32") for flags in (".sat", ".ftz", ".rpi.ftz"))
    yield from (convert(flags, "tf32", "f32") for flags in (".rna", ".rn", ".rz"))
    for t, flags in product(("f16x2", "bf16x2"), (".rn", ".rz.relu", ".rn.satfinite")):
        yield plain(f"cvt{flags}.{t}.f32", t, "f32", "f32")
    for t in ("e4m3x2", "e5m2x2"):
        yield plain(f"cvt.rn.satfinite.{t}.f32", t, "f32", "f32")
        yield convert(".rn.satfinite.relu", t, "f16x2")
        yield convert(".rn", "f16x2", t)


FORMS = list(list_forms())


def make_kernel():
    lines = []
    for row, (text, result, operands) in enumerate(FORMS):
        lines.append("{")
        for name, kind in zip("DABC", (result, *operands), strict=False):
            bits = get_bits(kind)
            lines.append(f".reg .{'pred' if bits == 1 else f'b{bits}'} {name};")
            if name != "D":
                table = 3 * KINDS.index(get_kind(kind)) + "ABC".index(name)
                lines.append(f"ld.global.u64 word, [in+{8 * THREADS * table}];")
                take = {1: "setp.ne.u64 {}, word, 0;", 64: "mov.b64 {}, word;"}
                lines.append(take.get(bits, f"cvt.u{bits}.u64 {{}}, word;").format(name))
        bits = get_bits(result)
        give = {1: "selp.u64 word, 1, 0, D;", 64: "mov.b64 word, D;"}
        lines += [text, give.get(bits, f"cvt.u64.u{bits} word, D;")]
        lines += [f"st.global.u64 [out+{8 * THREADS * row}], word;", "}"]
    body = "\n".join(lines)
    return f""".version 8.3
.target sm_90a
.address_size 64
.visible .entry forms(.param .u64 inputs, .param .u64 outputs) {{
.reg .b64 in, out, word;
.reg .b32 thread;
mov.u32 thread, %tid.x;
ld.param.u64 in, [inputs];
ld.param.u64 out, [outputs];
mad.wide.u32 in, thread, 8, in;
mad.wide.u32 out, thread, 8, out;
{body}
ret;
}}
"""


def run_on_card():
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        status = getattr(cuda, name)(*arguments)
        assert status == 0, f"{name} failed with {status}"

    def create(name, *arguments):
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *arguments)
        return handle

    call("cuInit", 0)
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
    module = create("cuModuleLoadData", make_kernel().encode())
    kernel = create("cuModuleGetFunction", module, b"forms")
    arrays = [make_inputs(), np.zeros((len(FORMS), THREADS), np.uint64)]
    views = [(ctypes.c_void_p(a.ctypes.data), ctypes.c_size_t(a.nbytes)) for a in arrays]
    buffers = [create("cuMemAlloc_v2", size) for _, size in views]
    call("cuMemcpyHtoD_v2", buffers[0], *views[0])
    parameters = (ctypes.c_void_p * 2)(*map(ctypes.addressof, buffers))
    call("cuLaunchKernel", kernel, 1, 1, 1, THREADS, 1, 1, 0, None, parameters, None)
    call("cuMemcpyDtoH_v2", views[1][0], buffers[1], views[1][1])
    return arrays[1]


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], forms=[form[0] for form in FORMS], results=run_on_card())
