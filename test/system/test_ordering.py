"""What orders memory in the simulator: atomics, scopes, fences and barriers."""

import numpy as np
import pytest
from harness import heddle
from kernels import amd, draw, ptx, zeros
from test_simulate import both_chips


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
