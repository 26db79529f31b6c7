"""`heddle simulate` on small kernels in PTX and AMD's LLVM IR, and `heddle run` on bundles."""

import json
import re
import shutil
import struct

import numpy as np
import pytest
from harness import ROOT, Matmul, heddle, make_bundle, verify


def ptx(body, parameters="x y", target="sm_80", declarations=""):
    """Each parameter has 64 bits, and is in the register of its name."""
    names = parameters.split()
    loads = "".join(f".reg .b64 %{n};\nld.param.u64 %{n}, [{n}];\n" for n in names)
    return f""".version 8.3
.target {target}
.address_size 64
{declarations}
.visible .entry kernel({", ".join(f".param .u64 {name}" for name in names)}) {{
.reg .pred %p<4>;
.reg .b32 %thread, %block, %r<8>;
.reg .b64 %a<8>;
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
{loads}{body}
ret;
}}
"""


def amd(body, parameters="ptr addrspace(1) %x, ptr addrspace(1) %y"):
    return f"""target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global [128 x i32] poison, align 16
define amdgpu_kernel void @kernel({parameters}) {{
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  {body}
  ret void
}}
!0 = !{{!"amdgpu-synchronize-as", !"local"}}
!1 = !{{!"amdgpu-synchronize-as", !"global"}}
"""


def find_line(code, text):
    return code[: code.index(text)].count("\n") + 1


class Simulator:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"

    def save(self, name, array):
        np.save(self.folder / f"{name}.npy", array)
        return self.folder / f"{name}.npy"

    def run(self, code, *arguments, flags=(), status=0, **options):
        """An option of None is left out."""
        is_amd = "amdgpu_kernel" in code
        self.path = self.folder / ("kernel.ll" if is_amd else "kernel.ptx")
        self.path.write_text(code)
        options = {"target": "gfx942" if is_amd else "sm_90a", "grid": 1, "block": 32} | options
        forms = [
            self.save(f"input{i}", argument) if isinstance(argument, np.ndarray) else argument
            for i, argument in enumerate(arguments)
        ]
        return heddle(
            "simulate",
            self.path,
            *(f"--{name}={value}" for name, value in options.items() if value is not None),
            *(f"--arg={form}" for form in forms),
            f"--output-dir={self.out}",
            *flags,
            status=status,
        )

    def report(self, code, *arguments, **options):
        done = self.run(code, *arguments, flags=["--json"], status=None, **options)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        wanted = (1, "wrong", False) if report["hazards"] else (0, "ok", True)
        assert (done.returncode, report["verdict"], report["ok"]) == wanted
        return report

    def hazards(self, code, *arguments, **options):
        return {hazard["kind"] for hazard in self.report(code, *arguments, **options)["hazards"]}

    def refusal(self, code, *arguments, status=1, **options):
        done = self.run(code, *arguments, status=status, **options)
        assert not self.out.exists()
        return done.stderr

    def result(self, name):
        return np.load(self.out / f"arg{name}.npy")


@pytest.fixture
def sim(tmp_path):
    return Simulator(tmp_path)


def zeros(*shape):
    return np.zeros(shape, np.int32)


def draw(*shape):
    return np.random.default_rng(shape).integers(-1000, 1000, shape, np.int32)


SCALE_PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 x, .param .f32 factor, .param .u32 n) {
  .reg .pred %p;
  .reg .b32 %r<4>;
  .reg .f32 %f<2>;
  .reg .b64 %a;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r0, %r0, %r1, %r2;
  ld.param.u32 %r3, [n];
  setp.ge.u32 %p, %r0, %r3;
  @%p bra END;
  ld.param.u64 %a, [x];
  cvta.to.global.u64 %a, %a;
  mad.wide.u32 %a, %r0, 4, %a;
  ld.param.f32 %f0, [factor];
  ld.global.f32 %f1, [%a];
  mul.f32 %f1, %f1, %f0;
  st.global.f32 [%a], %f1;
END:
  ret;
}
"""
SCALE_IR = amd(
    """%first = mul i32 %block, 64
  %i = add i32 %first, %thread
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %end
work:
  %at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %old = load float, ptr addrspace(1) %at
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %at
  br label %end
end:""",
    "ptr addrspace(1) %x, float %factor, i32 %n",
)
X = draw(4, 25).astype(np.float32)
SCALED = (X, "f32:-2.5", "i32:100")
both_vendors = pytest.mark.parametrize("code", [SCALE_PTX, SCALE_IR], ids=["ptx", "ir"])


@both_vendors
def test_arrays_come_back_as_the_kernel_left_them(sim, code):
    said = sim.run(code, *SCALED, grid=2, block=64).stdout
    assert "arg0.npy: 4x25 f32" in said and "0 hazards" in said and "2 of 2 blocks" in said
    assert [path.name for path in sim.out.iterdir()] == ["arg0.npy"]
    np.testing.assert_array_equal(sim.result(0), X * -2.5, strict=True)
    np.testing.assert_array_equal(np.load(sim.folder / "input0.npy"), X)


@both_vendors
def test_json_is_verifys_object(sim, code):
    report = sim.report(code, *SCALED, grid=2, block=64)
    assert report.keys() == verify(Matmul(2, 2, 2), "--schedule=auto").keys() - {"step"}
    assert (report["launches"], report["blocks_run"], report["blocks_total"]) == (1, 2, 2)
    assert report["traffic"]["arg0"] == {"read": 416, "written": 416}
    np.testing.assert_array_equal(sim.result(0), X * -2.5)


@both_vendors
def test_a_hazard_names_its_line_and_leaves_no_files(sim, code):
    said = sim.refusal(code, X, "f32:2", "i32:101", grid=2, block=64)
    line = find_line(code, "ld.global" if code == SCALE_PTX else "load float")
    assert f"{sim.path}:{line}: error: out-of-bounds" in said and "thread 36 of block 1" in said


def test_a_hazard_names_the_source_that_the_ptx_came_from(sim):
    code = SCALE_PTX.replace("  ld.global", ".loc 1 41 7\nld.global") + '.file 1 "scale.cu"\n'
    hazards = sim.report(code, X, "f32:2", "i32:101", block=128)["hazards"]
    assert {hazard["location"] for hazard in hazards} == {"scale.cu:41:7"}


def test_an_input_is_never_overwritten(sim):
    sim.out.mkdir()
    said = sim.run(SCALE_PTX, sim.save("out/arg0", X), *SCALED[1:], status=1).stderr
    assert "arg0.npy" in said and "input" in said
    np.testing.assert_array_equal(sim.result(0), X)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f8"])
def test_arrays_keep_their_type_and_shape(sim, dtype):
    array = draw(2, 3, 5).astype(dtype)
    sim.run(ptx("", "x y"), "null", array)
    np.testing.assert_array_equal(sim.result(1), array, strict=True)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("i8:-2", b"\xfe"),
        ("u8:255", b"\xff"),
        ("i16:-300", struct.pack("h", -300)),
        ("i32:010", struct.pack("i", 10)),
        ("i32:0xdeadbeef", struct.pack("I", 0xDEADBEEF)),
        ("i64:-9223372036854775808", struct.pack("q", -(2**63))),
        ("u64:18446744073709551615", b"\xff" * 8),
        ("f16:0.1", struct.pack("e", 0.1)),
        ("bf16:-1.5", b"\xc0\xbf"),
        ("f32:1e-3", struct.pack("f", 1e-3)),
        ("f32:-inf", struct.pack("f", -np.inf)),
        ("f64:0.1", struct.pack("d", 0.1)),
        ("null", bytes(8)),
    ],
)
def test_scalars(sim, form, expected):
    kind = f"b{8 * len(expected)}"
    code = ptx(f"ld.param.{kind} %a0, [value];\nst.global.{kind} [%x], %a0;", "x")
    code = code.replace(".u64 x)", f".u64 x, .param .{kind} value)")
    sim.run(code, np.zeros(len(expected), np.uint8), form, block=1)
    assert sim.result(0).tobytes() == expected


def test_a_struct_takes_its_members_over_the_bytes_of_a_file(sim):
    body = """ld.param.u64 %a0, [s+8];
ld.param.v2.u32 {%r0, %r1}, [s];
st.global.v2.u32 [%a0], {%r0, %r1};"""
    code = ptx(body, "").replace("kernel()", "kernel(.param .align 8 .b8 s[16])")
    members = f"4=i32:-7,8={sim.save('member', zeros(2))}"
    sim.run(code, f"struct:{members}", block=1)
    assert sim.result("0_8").tolist() == [0, -7]
    (sim.folder / "struct.bin").write_bytes(struct.pack("4i", 1, 2, 3, 4))
    sim.run(code, f"struct:{sim.folder / 'struct.bin'},{members}", block=1)
    assert sim.result("0_8").tolist() == [1, -7]


def test_grids_blocks_and_clusters_have_three_sizes(sim):
    names = ["ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"]
    place = "".join(
        f"mov.u32 %r1, %n{name};\nmov.u32 %r2, %{name};\nmad.lo.u32 %r0, %r0, %r1, %r2;\n"
        for name in names
    )
    body = f"""mov.u32 %r0, 0;
{place}mad.wide.u32 %x, %r0, 8, %x;
mov.u32 %r1, %cluster_ctarank;
mov.u32 %r2, %laneid;
st.global.v2.u32 [%x], {{%r1, %r2}};"""
    code = ptx(body, "x", "sm_90")
    sim.run(code, zeros(3, 4, 2, 60, 2), grid="2,4,3", block="5,4,3", cluster="2,2")
    _, y, x, thread = np.indices((3, 4, 2, 60))
    np.testing.assert_array_equal(sim.result(0), np.stack([x + y % 2 * 2, thread % 32], -1))


def test_dynamic_shared_memory_has_the_size_that_is_given(sim):
    body = """mov.u32 %r0, tile;
mad.lo.u32 %r0, %thread, 4, %r0;
st.shared.u32 [%r0], %thread;"""
    code = ptx(body, "", declarations=".extern .shared .align 4 .b8 tile[];")
    assert not sim.hazards(code, shared=128)
    assert sim.hazards(code, shared=124) == sim.hazards(code) == {"out-of-bounds"}
    assert sim.hazards(code, shared=1 << 20) == {"illegal-launch"}


def test_one_kernel_of_several_is_chosen_by_name(sim):
    entry = SCALE_PTX[SCALE_PTX.index(".visible") :]
    code = SCALE_PTX + entry.replace("scale", "shift").replace("mul.f32", "add.f32")
    # What is not run need not be modelled.
    code += entry.replace("scale", "sample").replace("mul.f32", "tex.1d")
    for name in (None, "shear"):
        said = sim.refusal(code, *SCALED, kernel=name, status=2)
        assert "--kernel: scale, shift, sample" in said
    sim.run(code, *SCALED, kernel="shift", block=128)
    np.testing.assert_array_equal(sim.result(0), X - 2.5)


def test_what_a_kernel_prints_does_not_spoil_the_json(sim):
    text = ", ".join(map(str, b"thread %d\n\0"))
    declarations = f""".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
.global .align 1 .b8 format[] = {{{text}}};"""
    body = """.local .align 8 .b8 values[8];
.param .b64 first, second;
.param .b32 count;
st.local.u32 [values], %thread;
cvta.global.u64 %a0, format;
cvta.local.u64 %a1, values;
st.param.b64 [first], %a0;
st.param.b64 [second], %a1;
call.uni (count), vprintf, (first, second);"""
    code = ptx(body, "", declarations=declarations)
    assert sim.run(code, block=2).stdout.startswith("thread 0\nthread 1\n")
    assert not sim.hazards(code, block=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (SCALED[:2], "scale has 3 parameters and needs an --arg for each; 2 given"),
        ((*SCALED, "null"), "4 given"),
        ((X, "f64:1", "i32:1"), "parameter 1: it has 4 bytes, but 'f64:1' has 8"),
        ((X, "f32:1", X), "parameter 2: it has 4 bytes"),
        ((X, "f32:1e39", "i32:1"), "'1e39' is no number that fits f32"),
        ((X, "f32:one", "i32:1"), "'one' is no number"),
        ((X, "f32:", "i32:1"), "'' is no number"),
        ((X, "f32:1", "i32:4294967296"), "no number that fits i32"),
        ((X, "f32:1", "i32:1.5"), "no number that fits i32"),
        ((X, "f32:1", "u32:-1"), "no number that fits u32"),
        ((X, "float:1", "i32:1"), "parameter 1: .*float"),
        ((X, "f32:1", "100"), "parameter 2: .*100"),
        (("absent.npy", *SCALED[1:]), "parameter 0: .*absent.npy"),
        (("map:x.npy", *SCALED[1:]), "a tensor map is like"),
        (("struct:x=i32:1", *SCALED[1:]), "a struct is like"),
        (("struct:6=i32:1", *SCALED[1:]), "do not fit the parameter's 8"),
    ],
)
def test_bad_arguments(sim, arguments, message):
    assert re.search(message, sim.refusal(SCALE_PTX, *arguments))


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"target": None}, 2, "simulate needs --target"),
        ({"grid": None}, 2, "simulate needs --grid"),
        ({"block": None}, 2, "simulate needs --block"),
        ({"target": "sm_8"}, 2, "sm_8"),
        ({"grid": "1,1,1,1"}, 2, "--grid takes up to three sizes"),
        ({"block": "8x4"}, 2, "--block takes up to three sizes"),
        ({"cluster": "-1"}, 2, "--cluster takes up to three sizes"),
        ({"shared": "48K"}, 2, "--shared takes a number of bytes"),
        ({"target": "gfx942"}, 1, "PTX for NVIDIA's chips, and LLVM IR for AMD's"),
        ({"grid": 0}, 1, "a grid cannot be 0x1x1"),
        ({"block": "64,32"}, 1, "a block cannot be 64x32x1"),
        ({"grid": 3, "cluster": 2}, 1, "not whole clusters"),
        ({"grid": 2, "cluster": 2, "target": "sm_80"}, 1, "sm_80 has no clusters"),
    ],
    ids=str,
)
def test_bad_launches(sim, options, status, message):
    assert message in sim.refusal(SCALE_PTX, *SCALED, status=status, **options)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("", "is it PTX?"),
        (".version 8.0\n.target sm_80\n", "has no kernel"),
        (SCALE_PTX.replace("sm_80", "sm_100a"), "this is for sm_100a, and does not run on sm_90a"),
        (SCALE_PTX.replace("n) {", "n) .reqntid 64 {"), "compiled for blocks of 64x1x1"),
        (SCALE_PTX.replace("n) {", "n) .maxntid 16 {"), "compiled for 16 threads, not 32"),
        (SCALE_PTX.replace("bra END", "bra FIN"), "kernel.ptx:15: 'bra' needs a label"),
        (SCALE_IR.replace("%n) {", '%n) "target-cpu"="gfx1100" {'), "this is for gfx1100"),
        (SCALE_IR.replace("fmul", "fmule"), "kernel.ll:14: "),
        (SCALE_IR.replace("%first, %thread", "%i, %thread"), "not valid LLVM IR"),
    ],
    ids=range(9),
)
def test_bad_code(sim, code, message):
    assert message in sim.refusal(code, *SCALED)


@pytest.mark.parametrize(
    "instruction",
    [
        "frobnicate.b32 %r0, %r1",
        "add.frobnicate.u32 %r0, %r1, %r2",
        "tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%x, {%r4}]",
        "vadd4.u32.u32.u32 %r0, %r1, %r2, %r3",
        "multimem.ld_reduce.add.u32 %r0, [%x]",
    ],
)
def test_ptx_that_is_not_modelled_is_an_error_even_where_nothing_runs_it(sim, instruction):
    code = ptx(f"ret;\n{instruction};", "x")
    words = f"the simulator does not model '{instruction.split()[0]}'"
    assert f"kernel.ptx:{find_line(code, instruction)}: {words}" in sim.refusal(code, "null")


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        ("call void @llvm.amdgcn.s.sethalt(i32 1)", "@llvm.amdgcn.s.sethalt"),
        ("call void @elsewhere()", "@elsewhere"),
        ('call void asm sideeffect "s_wakeup", ""()', "s_wakeup"),
        ("%far = load i32, ptr addrspace(2) null", "addrspace(2)"),
    ],
)
def test_ir_that_is_not_modelled_is_an_error(sim, instruction, words):
    code = amd(instruction, "") + "declare void @elsewhere()\n"
    said = sim.refusal(code)
    assert f"kernel.ll:{find_line(code, instruction)}: the simulator does not model" in said
    assert words in said


def gather(vendor, stride, offset):
    """Thread i of each block reads a word at `offset + i * stride` bytes, and writes one."""
    if vendor == "ptx":
        return ptx(f"""mad.wide.u32 %x, %thread, {stride}, %x;
ld.global.u32 %r0, [%x+{offset}];
mad.lo.u32 %r1, %block, 64, %thread;
mad.wide.u32 %y, %r1, 4, %y;
st.global.u32 [%y], %r0;""")
    return amd(f"""%row = getelementptr [{stride} x i8], ptr addrspace(1) %x, i32 %thread
  %from = getelementptr i8, ptr addrspace(1) %row, i32 {offset}
  %value = load i32, ptr addrspace(1) %from
  %to = getelementptr [64 x i32], ptr addrspace(1) %y, i32 %block, i32 %thread
  store i32 %value, ptr addrspace(1) %to""")


@pytest.mark.parametrize(
    ("stride", "offset", "of_two_warps", "of_one_wave"),
    [(4, 0, 8, 8), (4, 4, 10, 9), (8, 0, 16, 16), (32, 0, 64, 64), (128, 28, 64, 64), (0, 8, 2, 1)],
    ids=["coalesced", "shifted", "every other", "a sector each", "a line each", "broadcast"],
)
@pytest.mark.parametrize("vendor", ["ptx", "ir"])
def test_traffic_counts_whole_sectors(sim, vendor, stride, offset, of_two_warps, of_one_wave):
    x = draw(2048)
    report = sim.report(gather(vendor, stride, offset), x, zeros(3, 64), grid=3, block=64)
    sectors = of_two_warps if vendor == "ptx" else of_one_wave
    assert report["traffic"] == {
        "arg0": {"read": 3 * 32 * sectors, "written": 0},
        "arg1": {"read": 0, "written": 3 * 256},
        "scratch": {"read": 0, "written": 0},
    }
    assert (sim.result(1) == x[(offset + stride * np.arange(64)) // 4]).all()


@pytest.mark.parametrize(
    ("body", "read", "written"),
    [
        ("ld.global.u8 %r0, [%x];\nld.global.u8 %r0, [%x+1];", 2, 0),
        ("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%a0];", 16, 0),
        ("st.global.u8 [%a0], %thread;", 0, 16),
        ("setp.lt.u32 %p0, %thread, 3;\n@%p0 st.u32 [%a0], %thread;", 0, 2),
        ("red.global.add.u32 [%x], 1;", 1, 1),
        ("cp.async.cg.shared.global [%r4], [%a0], 16;\ncp.async.wait_all;", 16, 0),
        ("cp.async.cg.shared.global [%r4], [%a0], 16, 0;\ncp.async.wait_all;", 0, 0),
        ("st.shared.u32 [%r4], %thread;", 0, 0),
        (
            """mov.u32 %r1, 0;
AGAIN: ld.global.u32 %r0, [%x];
add.u32 %r1, %r1, 1;
setp.lt.u32 %p0, %r1, 5;
@%p0 bra AGAIN;""",
            5,
            0,
        ),
    ],
    ids=["twice", "vector", "bytes", "guard", "atomic", "copy", "empty copy", "shared", "loop"],
)
def test_the_sectors_of_each_kind_of_request(sim, body, read, written):
    start = """.shared .align 16 .b8 tile[512];
mov.u32 %r4, tile;
mad.lo.u32 %r4, %thread, 16, %r4;
mad.wide.u32 %a0, %thread, 16, %x;
"""
    report = sim.report(ptx(start + body, "x"), zeros(128))
    assert report["ok"]
    assert report["traffic"]["arg0"] == {"read": 32 * read, "written": 32 * written}


SUM = """func.func @sum(%a: tensor<64x256xf32>, %b: tensor<64x256xf32>) -> tensor<64x256xf32> {
  %e = tensor.empty() : tensor<64x256xf32>
  %r = linalg.add ins(%a, %b : tensor<64x256xf32>, tensor<64x256xf32>)
    outs(%e : tensor<64x256xf32>) -> tensor<64x256xf32>
  return %r : tensor<64x256xf32>
}"""
CHAIN = """!t = tensor<64x64xf32>
func.func @chain(%a: !t, %b: !t, %c: !t) -> !t {
  %p = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  %q = linalg.matmul ins(%b, %p : !t, !t) outs(%c : !t) -> !t
  return %q : !t
}"""
both_chips = pytest.mark.parametrize("chip", ["sm_80", "gfx942"])


@both_chips
def test_verify_counts_the_traffic_of_one_call(chip):
    report = verify(SUM, "--schedule=auto", f"--target={chip}")
    size = 64 * 256 * 4
    assert report["launches"] == 1
    assert report["traffic"] == {
        "arg0": {"read": size, "written": 0},
        "arg1": {"read": size, "written": 0},
        "result0": {"read": 0, "written": size},
        "scratch": {"read": 0, "written": 0},
    }


def test_verify_counts_launches_and_the_scratch_between_them():
    report = verify(CHAIN, "--schedule=auto", "--target=sm_80")
    traffic, size = report["traffic"], 64 * 64 * 4
    assert report["launches"] == 2
    assert traffic["scratch"]["written"] == traffic["result0"]["written"] == size
    assert traffic["scratch"]["read"] >= size and traffic["arg2"]["read"] == 2 * size


def check_order(sim, code, is_ordered, arrays, expected, **options):
    """Either there is a race, or the last of the arrays is as expected."""
    assert sim.hazards(code, *arrays, **options) == (set() if is_ordered else {"race"})
    if is_ordered:
        np.testing.assert_array_equal(sim.result(len(arrays) - 1), expected)


def lock(take, give, after="", before=""):
    return ptx(f"""SPIN: atom{take}.global.cas.b32 %r0, [%x], 0, 1;
setp.ne.u32 %p0, %r0, 0;
@%p0 bra SPIN;
{after}
ld.global.u32 %r1, [%y];
add.u32 %r1, %r1, %thread;
st.global.u32 [%y], %r1;
{before}
atom{give}.global.exch.b32 %r0, [%x], 0;""")


# The widest scope within which each is a lock.
LOCKS = {
    "acquire and release": (lock(".acquire.gpu", ".release.gpu"), "gpu"),
    "of the system": (lock(".acq_rel.sys", ".acq_rel.sys"), "gpu"),
    "fences": (lock(".relaxed.gpu", ".relaxed.gpu", *["fence.acq_rel.gpu;"] * 2), "gpu"),
    "as CUDA writes it": (lock("", "", "membar.gl;", "membar.gl;"), "gpu"),
    "a fence and a release": (lock("", ".release.gpu", after="fence.sc.gpu;"), "gpu"),
    "of a cluster": (lock(".acquire.cluster", ".release.cluster"), "cluster"),
    "of a block": (lock(".acquire.cta", ".release.cta"), "cta"),
    "acquired in a block": (lock(".acquire.cta", ".release.gpu"), "cta"),
    "released in a block": (lock(".acquire.gpu", ".release.cta"), "cta"),
    "fences of a block": (lock("", "", "membar.cta;", "membar.cta;"), "cta"),
    "atomics of a block": (lock(".cta", ".cta", "membar.gl;", "membar.gl;"), "cta"),
    "relaxed": (lock(".relaxed.gpu", ".relaxed.gpu"), None),
    "never acquired": (lock("", ".release.gpu"), None),
    "never released": (lock(".acquire.gpu", ""), None),
    "no fence after taking it": (lock("", "", before="membar.gl;"), None),
    "no fence before giving it": (lock("", "", after="membar.gl;"), None),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_spin_lock(sim, name):
    code, widest = LOCKS[name]
    scopes = [None, "cta", "cluster", "gpu"]
    for scope, grid, cluster in (("cta", 1, 1), ("cluster", 2, 2), ("gpu", 4, 2)):
        holds = scopes.index(scope) <= scopes.index(widest)
        options = {"grid": grid, "cluster": cluster, "block": 40}
        check_order(sim, code, holds, [zeros(1), zeros(1)], grid * sum(range(40)), **options)


def test_a_lock_that_is_never_free_is_a_deadlock(sim):
    code, _ = LOCKS["acquire and release"]
    assert sim.hazards(code, zeros(1) + 1, zeros(1), block=1) == {"deadlock"}


def test_a_loop_in_which_nothing_changes_is_a_deadlock(sim):
    code = ptx("SPIN:\nld.global.u32 %r0, [%x];\nsetp.eq.u32 %p0, %r0, 0;\n@%p0 bra SPIN;", "x")
    (hazard,) = sim.report(code, zeros(1), grid=1000, block=256)["hazards"]
    assert hazard["kind"] == "deadlock" and "nothing changes" in hazard["message"]


def test_a_long_loop_that_one_thread_counts_is_no_deadlock(sim):
    body = """setp.eq.u32 %p1, %thread, 0;
mov.u32 %r0, 0;
AGAIN:
@%p1 add.u32 %r0, %r0, 1;
setp.lt.u32 %p0, %r0, 20000;
vote.sync.all.pred %p0, %p0, -1;
@%p0 bra AGAIN;
@%p1 st.global.u32 [%x], %r0;"""
    assert not sim.hazards(ptx(body, "x"), zeros(1))
    assert sim.result(0) == 20000


@pytest.mark.parametrize(("last", "hazards"), [("%r2", set()), ("%r3", {"out-of-bounds"})])
def test_only_the_used_bytes_of_a_load_are_checked(sim, last, hazards):
    body = f"ld.global.v4.u32 {{%r0, %r1, %r2, %r3}}, [%x];\nst.global.u32 [%y], {last};"
    assert sim.hazards(ptx(body), zeros(3), zeros(1), block=1) == hazards


def test_the_flag_of_a_subtraction_is_a_carry(sim):
    body = """sub.cc.u32 %r0, %thread, 1;
addc.u32 %r0, 0, 0;
mad.wide.u32 %x, %thread, 4, %x;
st.global.u32 [%x], %r0;"""
    assert not sim.hazards(ptx(body, "x"), zeros(3), block=3)
    assert list(sim.result(0)) == [0, 1, 1]


def test_volatile_shared_memory_races(sim):
    code = ptx("st.volatile.shared.u32 [word], %thread;", "", declarations=".shared .b32 word;")
    assert sim.hazards(code) == {"race"}


def test_a_failed_assertion_is_the_only_hazard(sim):
    code = ptx("setp.eq.u32 %p0, %thread, 5;\n@%p0 trap;\nbar.sync 0;", "")
    assert sim.hazards(code, block=64) == {"failed-assertion"}


MATRICES = """mov.u32 %r0, rows;
and.b32 %r1, %thread, 7;
mad.lo.u32 %r0, %r1, 16, %r0;
stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0], {{{value}}};
{more}"""


@pytest.mark.parametrize(
    ("value", "more", "block", "hazards"),
    [
        ("%block", "", 64, set()),
        ("%thread", "", 64, {"race"}),
        ("%thread", "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r0];", 32, set()),
    ],
    ids=["the same values", "other values", "one warp's own"],
)
def test_races_of_matrix_copies(sim, value, more, block, hazards):
    rows = ".shared .align 16 .b8 rows[128];"
    code = ptx(MATRICES.format(value=value, more=more), "", "sm_90a", rows)
    assert sim.hazards(code, block=block) == hazards


@pytest.mark.parametrize(
    ("last", "hazards"),
    [
        ("ld.shared.u32 %r0, [slot];", set()),
        ("mbarrier.arrive.shared.b64 %a0, [slot];", {"illegal-instruction"}),
    ],
)
def test_an_mbarrier_may_be_overwritten_once_it_is_done_with(sim, last, hazards):
    body = f"mbarrier.init.shared.b64 [slot], 1;\nst.shared.u32 [slot], 7;\n{last}"
    assert sim.hazards(ptx(body, "", declarations=".shared .b64 slot;"), block=1) == hazards


def test_mixed_precision(sim):
    body = """.reg .b16 %h<2>;
ld.global.v2.b16 {%h0, %h1}, [%x];
ld.global.f32 %r0, [%y];
fma.rn.f32.f16 %r0, %h0, %h1, %r0;
st.global.f32 [%y], %r0;"""
    halves, total = np.array([2047, 2047], "f2"), np.array([0.5], "f4")
    assert not sim.hazards(ptx(body, target="sm_120"), halves, total, block=1, target="sm_120")
    assert sim.result(1) == 2047**2 + 0.5


def test_a_transposed_read_of_bytes(sim):
    code = amd("""%from = getelementptr i64, ptr addrspace(1) %x, i32 %thread
  %own = getelementptr i64, ptr addrspace(3) @lds, i32 %thread
  %bytes = load i64, ptr addrspace(1) %from
  store i64 %bytes, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %column = call <2 x i32> @llvm.amdgcn.ds.read.tr8.b64(ptr addrspace(3) %own)
  %to = getelementptr i64, ptr addrspace(1) %y, i32 %thread
  store <2 x i32> %column, ptr addrspace(1) %to""")
    matrices = draw(4, 8, 16).astype("i1")
    assert not sim.hazards(code, matrices, np.zeros((4, 16, 8), "i1"), block=64, target="gfx950")
    assert np.array_equal(sim.result(1), matrices.mT)


def hand_off(send, receive, after="", sender=0):
    return ptx(
        f"""setp.eq.u32 %p0, %block, {sender};
@!%p0 bra WAIT;
st.global.u32 [%data], 42;
{send} [%flag], 1;
ret;
WAIT: {receive} %r0, [%flag];
setp.eq.u32 %p0, %r0, 0;
@%p0 bra WAIT;
{after}
ld.global.u32 %r1, [%data];
st.global.u32 [%out], %r1;""",
        "flag data out",
    )


SENDS, RECEIVES = "st.release.gpu.global.u32", "ld.acquire.gpu.global.u32"
LATE_WRITE = "st.release.gpu.u32 [%flag], 1;\nst.global.u32 [%data], 42;\nred.add.u32"
HAND_OFFS = {
    "release and acquire": (True, SENDS, RECEIVES),
    "a reduction that releases": (True, "red.release.gpu.global.add.u32", RECEIVES),
    "volatile and fenced": (True, "membar.gl;\nst.volatile.u32", "ld.volatile.u32", "membar.gl;"),
    "volatile": (False, "st.volatile.u32", "ld.volatile.u32"),
    "a relaxed store": (False, "st.relaxed.gpu.u32", RECEIVES),
    "a relaxed load": (False, SENDS, "ld.relaxed.gpu.u32"),
    "a fence before the load": (False, SENDS, "membar.gl;\nld.relaxed.gpu.u32"),
    "a fenced plain store": (False, "membar.gl;\nst.global.u32", RECEIVES),
    "of a block": (False, "st.release.cta.u32", "ld.acquire.cta.u32"),
    "a write after the release": (False, LATE_WRITE, RECEIVES),
}


@pytest.mark.parametrize("sender", [0, 1])
@pytest.mark.parametrize("name", HAND_OFFS)
def test_a_flag_hands_data_to_another_block(sim, name, sender):
    is_ordered, *parts = HAND_OFFS[name]
    arrays = [zeros(1), zeros(1), zeros(1)]
    check_order(sim, hand_off(*parts, sender=sender), is_ordered, arrays, 42, grid=2, block=1)


def fix_up(first="bar.sync 0;", count="atom.acq_rel.gpu", last=""):
    """Each of 5 blocks writes a part, and the last to finish adds them up."""
    loads = "".join(
        f"ld.global.u32 %r1, [%parts+{256 * part}];\nadd.u32 %r2, %r2, %r1;\n" for part in range(5)
    )
    return ptx(
        f""".shared .u32 ticket;
mad.wide.u32 %parts, %thread, 4, %parts;
mad.wide.u32 %a0, %block, 256, %parts;
mul.lo.u32 %r0, %block, %thread;
st.global.u32 [%a0], %r0;
setp.eq.u32 %p0, %thread, 0;
{first}
@%p0 {count}.global.add.u32 %r0, [%counter], 1;
{last}
@%p0 st.shared.u32 [ticket], %r0;
bar.sync 0;
ld.shared.u32 %r0, [ticket];
setp.ne.u32 %p1, %r0, 4;
@%p1 ret;
mov.u32 %r2, 0;
{loads}mad.wide.u32 %out, %thread, 4, %out;
st.global.u32 [%out], %r2;""",
        "counter parts out",
    )


FIX_UPS = {
    "acq_rel": (True, fix_up()),
    "one thread fences": (True, fix_up("bar.sync 0;\n@%p0 membar.gl;", "atom", "@%p0 membar.gl;")),
    "all threads fence": (True, fix_up("membar.gl;\nbar.sync 0;", "atom", "@%p0 membar.gl;")),
    "relaxed": (False, fix_up(count="atom.relaxed.gpu")),
    "only released": (False, fix_up(count="atom.release.gpu")),
    "only acquired": (False, fix_up(count="atom.acquire.gpu")),
    "of a block": (False, fix_up(count="atom.acq_rel.cta")),
    "no barrier": (False, fix_up(first="membar.gl;")),
    "a fence too soon": (False, fix_up("@%p0 membar.gl;\nbar.sync 0;", "atom.acquire.gpu")),
}


@pytest.mark.parametrize("name", FIX_UPS)
def test_the_last_block_adds_up_the_parts(sim, name):
    is_ordered, code = FIX_UPS[name]
    arrays = [zeros(1), zeros(5, 64), zeros(64)]
    check_order(sim, code, is_ordered, arrays, 10 * np.arange(64), grid=5, block=64)


@pytest.mark.parametrize(
    ("body", "is_ordered"),
    [
        ("red.global.add.u32 [%x], %thread;", True),
        ("red.cta.global.add.u32 [%x], %thread;", False),
        ("red.global.add.u32 [%x], %thread;\nld.global.u32 %r0, [%x];", False),
    ],
    ids=["of the device", "of a block", "with a plain load"],
)
def test_atomics_race_only_outside_their_scope(sim, body, is_ordered):
    check_order(sim, ptx(body, "x"), is_ordered, [zeros(1)], 3 * sum(range(32)), grid=3)


def test_a_reduction_does_not_acquire(sim):
    for update, is_ordered in (("atom.add.u32 %r0,", True), ("red.add.u32", False)):
        # Block 0 has run by then, so block 1 need not wait.
        code = hand_off(SENDS, RECEIVES, "membar.gl;")
        code = code.replace(f"{RECEIVES} %r0, [%flag]", f"mov.u32 %r0, 1;\n{update} [%flag], 1")
        check_order(sim, code, is_ordered, [zeros(1), zeros(1), zeros(1)], 42, grid=2, block=1)


@both_chips
def test_the_first_guess_of_a_swap_loop_is_no_race(sim, chip):
    program = """func.func @main(%x: memref<2x64xf32>, %y: memref<f32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c64, %ny = %c1, %nz = %c1) {
    %value = memref.load %x[%bx, %tx] : memref<2x64xf32>
    %old = memref.atomic_rmw maxnumf %value, %y[] : (f32, memref<f32>) -> f32
    gpu.terminator
  }
  return
}"""
    x = draw(2, 64).astype(np.float32)
    inputs = [f"--input={sim.save('x', x)}", f"--input={sim.save('y', np.float32(0))}"]
    heddle("run", "-", f"--target={chip}", *inputs, f"--output-dir={sim.out}", stdin=program)
    assert sim.result(1) == x.max()


AGENT, WORKGROUP = 'syncscope("agent")', 'syncscope("workgroup")'


@pytest.mark.parametrize(
    ("take", "give", "fence", "is_ordered"),
    [
        (f"{AGENT} acquire", f"{AGENT} release", None, True),
        ("seq_cst", "seq_cst", None, True),
        (f"{AGENT} monotonic", f"{AGENT} monotonic", AGENT, True),
        (f"{AGENT} monotonic", f"{AGENT} monotonic", WORKGROUP, False),
        (f"{AGENT} monotonic", f"{AGENT} release", None, False),
        (f"{AGENT} acquire", f"{AGENT} monotonic", None, False),
        (f"{WORKGROUP} acquire", f"{WORKGROUP} release", None, False),
    ],
)
def test_a_spin_lock_on_amd(sim, take, give, fence, is_ordered):
    code = amd(f"""br label %spin
spin:
  %swap = cmpxchg ptr addrspace(1) %x, i32 0, i32 1 {take} monotonic
  %won = extractvalue {{i32, i1}} %swap, 1
  br i1 %won, label %held, label %spin
held:
  {f"fence {fence} acquire" if fence else ""}
  %old = load i32, ptr addrspace(1) %y
  %new = add i32 %old, %block
  store i32 %new, ptr addrspace(1) %y
  {f"fence {fence} release" if fence else ""}
  store atomic i32 0, ptr addrspace(1) %x {give}, align 4""")
    check_order(sim, code, is_ordered, [zeros(1), zeros(1)], sum(range(5)), grid=5, block=1)


BARRIER = "call void @llvm.amdgcn.s.barrier()"


def fenced(tag=""):
    return f"fence {WORKGROUP} release{tag}\n{BARRIER}\nfence {WORKGROUP} acquire{tag}"


def waited(counters):
    return f'call void asm sideeffect "s_waitcnt {counters}", ""()\n{BARRIER}'


# The memories whose writes each orders on CDNA.
BARRIERS = {
    "nothing": ("", []),
    "a fence alone": (f"fence {WORKGROUP} acq_rel", []),
    "s_barrier alone": (BARRIER, []),
    "fences": (fenced(), ["lds", "global"]),
    "fences of LDS": (fenced(", !mmra !0"), ["lds"]),
    "fences of global memory": (fenced(", !mmra !1"), ["global"]),
    "a fence of the wave": (f'fence syncscope("wavefront") release\n{BARRIER}', []),
    "a fence afterwards": (f"{BARRIER}\nfence {WORKGROUP} acq_rel", []),
    "lgkmcnt(0)": (waited("lgkmcnt(0)"), ["lds"]),
    "lgkmcnt(1)": (waited("lgkmcnt(1)"), []),
    "vmcnt(0)": (waited("vmcnt(0)"), ["global"]),
    "both counters": (f"call void @llvm.amdgcn.s.waitcnt(i32 0)\n{BARRIER}", ["lds", "global"]),
    "lgkmcnt(0) in bits": (f"call void @llvm.amdgcn.s.waitcnt(i32 49279)\n{BARRIER}", ["lds"]),
}


def exchange(memory, barrier, write=None):
    """Each thread reads what one of another wave has written."""
    pointer, base = ("ptr addrspace(3)", "@lds") if memory == "lds" else ("ptr addrspace(1)", "%x")
    return amd(f"""%own = getelementptr i32, {pointer} {base}, i32 %thread
  {write or f"store i32 %thread, {pointer} %own"}
  {barrier}
  %other = xor i32 %thread, 64
  %from = getelementptr i32, {pointer} {base}, i32 %other
  %value = load i32, {pointer} %from
  %to = getelementptr i32, ptr addrspace(1) %y, i32 %thread
  store i32 %value, ptr addrspace(1) %to""")


@pytest.mark.parametrize("memory", ["lds", "global"])
@pytest.mark.parametrize("name", BARRIERS)
def test_an_amd_barrier_orders_only_the_writes_that_were_waited_for(sim, name, memory):
    barrier, ordered = BARRIERS[name]
    hazards = sim.hazards(exchange(memory, barrier), zeros(128), zeros(128), block=128)
    if memory in ordered:
        assert not hazards
        np.testing.assert_array_equal(sim.result(1), np.arange(128) ^ 64)
    else:
        assert ("missing-fence" if memory == "lds" and BARRIER in barrier else "race") in hazards


@pytest.mark.parametrize("chip", ["gfx1100", "gfx1201"])
def test_vmcnt_does_not_count_stores_on_rdna(sim, chip):
    for barrier, is_ordered in ((waited("vmcnt(0)"), False), (fenced(), True)):
        arrays, expected = [zeros(128), zeros(128)], np.arange(128) ^ 64
        code = exchange("global", barrier)
        check_order(sim, code, is_ordered, arrays, expected, target=chip, block=128)


def test_a_load_straight_to_lds_needs_vmcnt(sim):
    write = """%source = getelementptr i32, ptr addrspace(1) %x, i32 %thread
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %source, ptr addrspace(3) %own,
                                         i32 4, i32 0, i32 0)"""
    x = draw(128)
    assert not sim.hazards(exchange("lds", waited("vmcnt(0)"), write), x, zeros(128), block=128)
    np.testing.assert_array_equal(sim.result(1), x[np.arange(128) ^ 64])
    for counters in ("vmcnt(1)", "lgkmcnt(0)"):
        hazards = sim.hazards(exchange("lds", waited(counters), write), x, zeros(128), block=128)
        assert "unfinished-async-copy" in hazards


def refill(read, between):
    """TMA loads two boxes of 8x8 words into one tile, and the threads add up what they read."""

    def step(phase):
        return f"""@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;
@%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
  [tile], [%a0, {{8, {8 * phase}}}], [full];
WAIT{phase}: mbarrier.try_wait.parity.shared.b64 %p1, [full], {phase};
@!%p1 bra WAIT{phase};
{read}
add.u32 %r2, %r2, %r1;"""

    body = f""".shared .align 128 .b8 tile[256];
.shared .align 8 .b64 full;
cvta.param.u64 %a0, map;
setp.eq.u32 %p0, %thread, 0;
@%p0 mbarrier.init.shared.b64 [full], 1;
fence.proxy.async;
bar.sync 0;
mov.u32 %r2, 0;
mov.u32 %r3, tile;
{step(0)}
{between}
{step(1)}
mad.wide.u32 %y, %thread, 4, %y;
st.global.u32 [%y], %r2;"""
    return ptx(body, "y", "sm_90a").replace("kernel(", "kernel(.param .align 64 .b8 map[128], ")


READS = {
    "ld": "mad.lo.u32 %r0, %thread, 4, %r3;\nld.shared.u32 %r1, [%r0];",
    "ldmatrix": """mad.lo.u32 %r0, %thread, 16, %r3;
ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r0];""",
}


@pytest.mark.parametrize("read", READS)
def test_tma_refills_what_threads_read_only_after_a_proxy_fence(sim, read):
    x = draw(16, 24)
    arguments = f"map:{sim.save('mapped', x)}:8x8", zeros(4, 8)
    report = sim.report(refill(READS[read], "fence.proxy.async;\nbar.sync 0;"), *arguments)
    assert report["ok"] and report["traffic"]["arg0"] == {"read": 512, "written": 0}
    np.testing.assert_array_equal(sim.result(1), x[:4, 8:16] + x[8:12, 8:16])
    (hazard,) = sim.report(refill(READS[read], "bar.sync 0;"), *arguments)["hazards"]
    assert hazard["kind"] == "missing-fence" and "overwrites shared address" in hazard["message"]
    assert sim.hazards(refill(READS[read], "fence.proxy.async;"), *arguments)


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ("8", "a side for each of its array's dimensions"),
        ("8xeight", "whole numbers"),
        ("8x300", "300, not 1 to 256"),
        ("8x16:32", "more than its swizzle's 32"),
    ],
)
def test_bad_tensor_maps(sim, box, message):
    mapped = f"map:{sim.save('mapped', zeros(16, 24))}:{box}"
    assert message in sim.refusal(refill(READS["ld"], ""), mapped, zeros(32))


def run_bundle(sim, bundle, arrays, *flags, status=0):
    inputs = [f"--input={sim.save(f'input{i}', array)}" for i, array in enumerate(arrays)]
    done = heddle("run", bundle, *inputs, f"--output-dir={sim.out}", *flags, status=status)
    return done.stderr if status else np.load(sim.out / "result0.npy")


def check_product(sim, bundle, m, n, k):
    a, b = (draw(*shape) % 9 - 4 for shape in ((m, k), (k, n)))
    arrays = [a.astype(np.float16), b.astype(np.float16), draw(m, n).astype(np.float32)]
    np.testing.assert_array_equal(run_bundle(sim, bundle, arrays), a @ b + arrays[2])


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a", "gfx942", "gfx1100"])
def test_a_bundle_runs_without_its_program(sim, chip):
    bundle = make_bundle(Matmul(72, 40, 96), sim.folder / "bundle", f"--target={chip}")
    (bundle / "program.mlir").unlink()
    check_product(sim, bundle, 72, 40, 96)


@pytest.mark.parametrize("size", [(40, 56, 48), (17, 9, 35)], ids=str)
@pytest.mark.parametrize("name", sorted(p.name for p in (ROOT / "test/stored").glob("bundle-v*")))
def test_a_bundle_of_every_format_version_is_simulated(sim, name, size):
    check_product(sim, ROOT / "test/stored" / name, *size)


def test_an_old_bundle_has_no_code_but_its_program(sim):
    bundle = shutil.copytree(ROOT / "test/stored/bundle-v1", sim.folder / "bundle")
    (bundle / "program.mlir").unlink()
    arrays = [np.zeros((8, 8), dtype) for dtype in ("f2", "f2", "f4")]
    assert "this bundle's only code to simulate" in run_bundle(sim, bundle, arrays, status=1)


def get_checksum(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:x}"


@both_chips
def test_run_simulates_the_code_that_the_bundle_carries(sim, chip):
    bundle = make_bundle(SUM, sim.folder / "bundle", f"--target={chip}")
    manifest = json.loads((bundle / "manifest.json").read_text())
    entry = manifest["ptx" if chip == "sm_80" else "llvm_ir"]
    path = bundle / entry["file"]
    code = path.read_text()
    a, b = draw(2, 64, 256).astype(np.float32)
    np.testing.assert_array_equal(run_bundle(sim, bundle, [a, b]), a + b)

    def sign():
        entry["checksum"] = get_checksum(path.read_bytes())
        (bundle / "manifest.json").write_text(json.dumps(manifest))

    path.write_text(re.sub(r"add(\.rn)?\.f32", r"mul\1.f32", code).replace("fadd", "fmul"))
    assert f"{path.name} is damaged" in run_bundle(sim, bundle, [a, b], status=1)
    sign()
    np.testing.assert_array_equal(run_bundle(sim, bundle, [a, b]), a * b)

    # Every block then writes the first one's tile.
    block = r"call [^@]*@llvm\.amdgcn\.workgroup\.id\.x\(\).*"
    path.write_text(re.sub(f"(tail )?{block}", "add i32 0, 0", code).replace("%ctaid.x", "0"))
    sign()
    shutil.rmtree(sim.out)
    assert "error: race" in run_bundle(sim, bundle, [a, b], status=1)
    assert not sim.out.exists()


def test_what_a_bundle_refuses(sim):
    bundle = ROOT / "test/stored/bundle-v3"
    a, c = np.zeros((8, 8), np.float16), np.zeros((8, 8), np.float32)
    assert "3 arguments and needs an --input for each" in run_bundle(sim, bundle, [a], status=1)
    assert "input2.npy" in run_bundle(sim, bundle, [a, a, a], status=1)
    assert "arg1" in run_bundle(sim, bundle, [a, a[:4], c], status=1)
    assert "is for sm_80" in run_bundle(sim, bundle, [a, a, c], "--target=sm_90a", status=1)
    assert "excludes --schedule" in run_bundle(sim, bundle, [a, a, c], "--schedule=auto", status=2)
