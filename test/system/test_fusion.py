"""`fuse` and `make_softmax_online` give one right kernel, or refuse and change nothing."""

import random

import numpy as np
import pytest
import rows
from graph import Graph
from harness import ROOT, count, heddle, verify
from layers import attention, run, schedule

HEAD = """
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.heddle.bufferize %root
"""
PAIR = [
    "%both = match_contraction %func",
    "%first, %second = transform.split_handle %both : (!op) -> (!op, !op)",
]


def with_steps(graph, steps):
    """A step that does not name its dialect is one of ours."""

    def spell(step):
        results, op = step.split(" = ", 1) if step[0] == "%" else ("", step)
        op = op if op.startswith("transform.") else f"transform.heddle.{op}"
        return f"{results} = {op}" if results else op

    return f"{graph}{HEAD}" + "\n".join(map(spell, steps)) + "\ntransform.yield\n}}"


def apply(graph, steps, chip="sm_80", status=0):
    return heddle("apply", "-", f"--target={chip}", stdin=with_steps(graph, steps), status=status)


def check_one_kernel(graph, steps, chip="sm_80"):
    """The grid must be right before it becomes a kernel, too."""
    run(graph, apply(graph, steps, chip).stdout)
    text = apply(graph, [*steps, "%kernel = to_tiles %grid"], chip).stdout
    assert text.count("tile.kernel") == 1 and "linalg.generic {" not in text
    run(graph, text)
    return text


def back_to_back(**graph):
    g = Graph(**dict(m=70, k=24, h=100, n=40) | graph)
    hidden = g.apply(
        "math.exp", g.apply("arith.mulf", g.contract(g.input("mk"), g.input("kh"), "mh"), 0.1)
    )
    return g.returning(g.contract(g.cast(hidden, "f16"), g.input("hn"), "mn"))


def gated(rows="m", **graph):
    g = Graph(**dict(m=70, k=100, n=40) | graph)
    x = g.input(rows + "k")
    gate, up = (g.contract(x, g.input("nk"), rows + "n") for _ in range(2))
    return g.returning(g.cast(g.apply("arith.mulf", g.apply("math.tanh", gate), up), "f16"))


def product_then(finish, **graph):
    g = Graph(**dict(m=70, k=40, n=50) | graph)
    return g.returning(finish(g, g.contract(g.input("mk"), g.input("kn"), "mn")))


def cut(product, tile, step=32):
    return [f"%grid = tile_to_blocks {product} {tile}", f"%loop = tile_reduction %grid [{step}]"]


@pytest.mark.parametrize("dynamic", ["", "mh"])
@pytest.mark.parametrize("tile", [[32, 64], [32, 16]], ids=["whole_rows", "recomputed"])
def test_a_producer_into_a_loop(tile, dynamic):
    steps = [*PAIR, *cut("%second", tile), "fuse %first into %loop"]
    assert check_one_kernel(back_to_back(dynamic=dynamic), steps).count("memref.alloc") == 1


@pytest.mark.parametrize("place", ["%loop", "%grid"])
def test_a_sibling(place):
    check_one_kernel(gated(), [*PAIR, *cut("%first", [32, 32]), f"fuse %second into {place}"])


def test_siblings_that_share_nothing_along_n():
    g = Graph(m=70, k=40, n=96)
    x = g.input("mk")
    g.returning(*(g.contract(x, g.input("kn"), "mn") for _ in range(2)))
    check_one_kernel(g, [*PAIR, *cut("%first", [64, 32]), "fuse %second into %loop"])


def test_a_producer_that_shares_the_consumers_weights():
    g = Graph(m=8, k=8, n=8)
    x, w = g.input("mk", "f32"), g.input("kn", "f32")
    g.returning(g.contract(g.contract(x, w, "mn").named("mk"), w, "mn"))
    check_one_kernel(g, [*PAIR, "%grid = tile_to_blocks %second [4, 4]", "fuse %first into %grid"])


def test_a_product_into_a_grid_of_rows():
    steps = ['%sums = match_kind %func "row_reduction"', "%product = match_contraction %func"]
    steps += ["%grid = tile_rows %sums [16]", "fuse %product into %grid"]
    check_one_kernel(product_then(FINISHES["row_max"]), steps)
    late = apply(product_then(FINISHES["row_max"]), [*steps, "tile_reduction %grid [16]"], status=1)
    assert "apply tile_reduction before fuse" in late.stderr


def test_weights_that_are_the_rhs():
    g = Graph(m=20, k=50, n=12)
    weights = g.softmax(g.input("kn", "f32"), "k")
    g.returning(g.contract(g.input("mk", "f32"), weights, "mn"))
    steps = ["%product = match_contraction %func", *cut("%product", [32, 8], 16)]
    check_one_kernel(g, [*steps, "make_softmax_online %loop"])


@pytest.mark.parametrize(
    ("name", "op", "graph"),
    [
        ("row_reduction", "linalg.softmax", rows.softmax(r=5, k=40, element="f32")),
        ("column_reduction", "linalg.generic", rows.reduction("arith.addf", "kr", "r", r=5, k=40)),
        ("transpose", "linalg.generic", rows.transpose("rk", "kr", r=5, k=40)),
        ("plain", "linalg.generic", rows.transpose("rk", "kr", r=5, k=40)),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_the_other_schedules_take_one_op_too(name, op, graph):
    steps = [f'%op = transform.structured.match ops{{["{op}"]}} in %func : (!op) -> !op']
    steps.append(f"transform.include @{name} failures(propagate) (%op) : (!op) -> ()")
    text = apply(graph, steps).stdout
    assert text.count("gpu.launch_func") == 1
    run(graph, text)


def test_a_consumer_that_is_a_product():
    steps = [*PAIR, *cut("%first", [32, 128], 8), "fuse %second into %grid"]
    check_one_kernel(back_to_back(), steps, "gfx942")


FINISHES = {
    "norm": lambda g, x: rows.normalize(g, x, "m"),
    "row_max": lambda g, x: g.reduce("arith.maximumf", x, "m", -np.inf),
    "column_sum": lambda g, x: g.reduce("arith.addf", x, "n"),
}


def after_a_product(tile):
    kind = '%rest = match_kind %func "{}_reduction"'
    return [
        "%product = match_contraction %func",
        *cut("%product", tile, 16),
        kind.format("column" if tile[0] > 64 else "row"),
        "fuse %rest into %grid",
    ]


@pytest.mark.parametrize("name", FINISHES)
def test_a_reduction_after_a_product(name):
    graph = product_then(FINISHES[name])
    steps = after_a_product([128, 32] if name == "column_sum" else [64, 64])
    check_one_kernel(graph, steps)
    rest = ["%kernel = to_tiles %grid", "stage_in_shared %kernel"]
    run(graph, apply(graph, [*steps, *rest, "rewrite_matmul_as_mma_sync %kernel"]).stdout)


def test_a_reduction_needs_whole_rows():
    said = apply(product_then(FINISHES["row_max"]), after_a_product([64, 32]), status=1).stderr
    assert "each block has only a part of what this op reduces" in said


def window(size):
    def mask(g, scores):
        age = g.apply("arith.subi", g.index("q"), g.index("k"), dims="qk")
        is_seen = g.apply("arith.andi", g.apply("sge", age, 0), g.apply("slt", age, size))
        return g.apply("arith.select", is_seen, scores, -np.inf)

    return mask


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a", "gfx942"])
def test_a_sliding_window_skips_the_tiles_on_both_sides(chip):
    def count_bytes(mask):
        graph = attention(mask=mask, h=1, q=700, k=700, d=32, e=32)
        program = schedule(graph, chip)
        run(graph, program.text)
        return verify(graph, "--schedule=auto", f"--target={chip}")["traffic"]["arg2"]["read"]

    assert count_bytes(window(50)) < 0.5 * count_bytes(None)


@pytest.mark.parametrize("name", ["back-to-back", "sliding-window"])
def test_the_examples_are_one_kernel(name):
    report = verify((ROOT / f"examples/{name}.mlir").read_text(), "--target=sm_80")
    assert report["launches"] == 1 and count(report, "mma.sync")
    assert report["traffic"]["scratch"] == {"read": 0, "written": 0}


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a", "gfx942"])
def test_auto_makes_one_kernel_of_a_gated_mlp(chip):
    graph = gated("bm", b=4, m=34, n=264, k=200)
    program = schedule(graph, chip)
    run(graph, program.text)
    assert program.launches == 1 and ": gated_" in program.said


def test_layouts_that_clash_are_converted():
    """The scores lie as mma.sync leaves them, and a scalar product wants them otherwise."""
    graph = attention(d=32, e=32)
    steps = [
        "%kernel = attention_to_tiles %func [64, 32]",
        "%both = match_contraction %kernel",
        PAIR[1],
        "rewrite_matmul_as_mma_sync %first",
    ]
    run(graph, apply(graph, steps).stdout)


@pytest.mark.parametrize(
    ("chip", "engine"),
    [
        ("sm_80", "create_async_groups"),
        ("sm_80", "swizzle_shared"),
        ("gfx942", "rewrite_copy_as_buffer_load"),
    ],
)
@pytest.mark.parametrize("stages", [(2, 4), (5, 3)])
def test_each_ring_may_have_its_own_stages(chip, engine, stages):
    graph = product_then(lambda g, x: x, m=64, n=64, k=200)
    steps = [
        "%product = match_contraction %func",
        *cut("%product", [64, 64]),
        "%kernel = to_tiles %grid",
        "%a = stage_in_shared %kernel {only_lhs}",
        "%b = stage_in_shared %kernel {only_rhs}",
        f"{engine} %kernel",
        f"pipeline_shared_memory_copies %a stages = {stages[0]}",
        f"pipeline_shared_memory_copies %b stages = {stages[1]} {{peel_epilogue}}",
    ]
    text = apply(graph, steps, chip).stdout
    a, b = (n - (engine != "create_async_groups") for n in stages)
    assert f"memref<{a}x64x32x" in text and f"memref<{b}x32x64x" in text
    run(graph, text)


@pytest.mark.parametrize("tile", [[64, 64], [96, 48]])
def test_padding_removes_bank_conflicts_too(tile):
    graph = product_then(lambda g, x: x, m=100, n=96, k=200)
    steps = ["%product = match_contraction %func", *cut("%product", tile, 64)]
    steps += ["%kernel = to_tiles %grid warps = 2", "stage_in_shared %kernel"]
    steps += ["rewrite_matmul_as_mma_sync %kernel", "create_async_groups %kernel"]
    steps += ["pipeline_shared_memory_copies %kernel stages = 3"]
    plain, padded = (
        verify(with_steps(graph, [*steps, f"swizzle_shared %kernel padding = {padding}"]))
        for padding in (0, 16)
    )
    assert padded["bank_conflicts"] < plain["bank_conflicts"] / 10


def test_a_reductions_loads_can_be_pipelined():
    graph = rows.gemv(r=20, k=2000)
    steps = [
        "%sums = match_contraction %func",
        "%grid = tile_rows %sums [4]",
        "tile_reduction %grid [256]",
        "%kernel = to_tiles %grid",
        '%loads = transform.structured.match ops{["tile.load"]} in %kernel : (!op) -> !op',
        "stage_in_shared %loads",
        "create_async_groups %kernel",
        "pipeline_shared_memory_copies %kernel stages = 3",
    ]
    run(graph, apply(graph, steps).stdout)


def test_a_catalogue_schedule_takes_just_the_op_that_it_is_given():
    graph = back_to_back()
    include = "transform.include @matmul_{} failures(propagate) ({}) : (!op) -> ()"
    first = apply(graph, [*PAIR, include.format("mma_sync", "%first")]).stdout
    assert first.count("gpu.launch_func") == 1 and "linalg.generic" in first
    steps = [*PAIR, include.format("mma_sync", "%first"), include.format("plain", "%second")]
    both = apply(graph, steps).stdout
    assert "linalg." not in both
    run(graph, both)


def draw_steps(rng):
    """Any product first, and the others into its grid or loop, in any order."""
    own, other = rng.sample(["%first", "%second"], 2)
    tile = [rng.choice([16, 32, 128]) for _ in range(2)]
    steps = [f"fuse {other} into {rng.choice(['%grid', '%loop'])}"]
    steps += ["make_softmax_online %loop"] * (rng.random() < 0.6)
    rng.shuffle(steps)
    later = ["stage_in_shared %kernel {only_rhs}", "rewrite_matmul_as_mma_sync %kernel"]
    later += ["pipeline_shared_memory_copies %kernel stages = 2", "coalesce_stores %kernel"]
    later += [
        "coalesce_loads %kernel",
        "limit_vector_width %kernel bytes = 4",
        "peel_masks %kernel",
    ]
    kernel = f"%kernel = to_tiles %grid warps = {rng.choice([1, 2, 4])}"
    return [
        *cut(own, tile, rng.choice([16, 32])),
        *steps,
        kernel,
        *rng.sample(later, 3),
        "distribute %kernel",
    ]


@pytest.mark.parametrize("seed", range(24))
def test_any_order_is_right_or_refused(seed):
    rng = random.Random(seed)
    make = rng.choice([back_to_back, gated, lambda **x: attention(d=16, e=16, h=1, **x)])
    graph, steps = make(dynamic=rng.choice(["", "mq"])), list(PAIR)
    for step in draw_steps(rng):
        done = apply(graph, [*steps, step], status=None)
        if done.returncode:
            assert "refused by" in done.stderr, done.stderr
            if "%kernel =" in step:
                break
            if "distribute" in step:
                assert "registers per thread" in done.stderr or "shared memory" in done.stderr
                return
        else:
            steps.append(step)
    run(graph, apply(graph, steps).stdout)


def test_a_growing_cache_is_read_as_it_is_stored():
    """Widened and repeated for each head, the keys would lose the matrix units."""
    g = Graph(h=2, g=4, c=63, n=1, d=32)
    keys, values = (rows.concat(g, g.input("hcd"), g.input("hnd"), "hkd") for _ in range(2))
    wide = [g.cast(g.arrange(x, "hgkd"), "f32") for x in (keys, values)]
    scores = g.contract(g.cast(g.input("hgd"), "f32"), wide[0], "hgk")
    g.returning(g.contract(g.softmax(scores, "k"), wide[1], "hgd"), keys, values)
    program = schedule(g, "sm_80")
    run(g, program.text)
    assert "decode_mma_sync" in program.said and program.launches == 2
