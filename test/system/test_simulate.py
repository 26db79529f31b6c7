"""`heddle simulate`: its arguments, its errors and its count of traffic."""

import re
import struct

import numpy as np
import pytest
from harness import Matmul, verify
from kernels import amd, draw, find_line, ptx, zeros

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
