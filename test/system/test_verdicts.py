"""verify passes right programs, fails their wrong twins, and says when it cannot tell."""

import json
import re

import mixed_graphs
import numpy as np
import pytest
from graph import Graph, rounded, spell
from harness import ROOT, Matmul, heddle, knobs, verify
from layers import CHIPS, attention, causal, count_products, rotate

AUTO = "--schedule=auto"


@pytest.fixture
def against(tmp_path):
    def check(payload, program, *flags, status=1):
        path = tmp_path / "program.mlir"
        path.write_text(str(program))
        return verify(payload, "--against", path, *flags, status=status)

    return check


def assert_verdict(report, verdict, reason=""):
    assert (report["verdict"], report["ok"]) == (verdict, verdict == "ok"), report
    assert bool(report["reasons"] or report["hazards"]) == (verdict != "ok"), report
    assert re.search(reason, "\n".join(report["reasons"])), report


def edited(payload, old, new):
    assert old in str(payload)
    return str(payload).replace(old, new, 1)


def compute(g, lines, *inputs, element=None):
    """An elementwise op whose body is `lines`, in which T is the result's type."""
    out = g.empty(inputs[0].dims, element or inputs[0].element)
    return g.generic(inputs, out, [re.sub(r"\bT\b", out.element, line) for line in lines], 1)


def call(g, op, x):
    return compute(g, [f"%y = math.{op} %x0 : T"], x)


def linear(g, x, weights):
    return g.contract(x, weights, "mn", named="matmul").named("mk")


def cut(g, x, element):
    return g.cast(g.cast(g.cast(x, "f32"), element), "f32")


# Each of these writes a right program, or with `bug` its wrong twin.


def product(element):
    def write(bug):
        g = Graph(m=6, k=384)
        x, y = g.input("mk", element), g.input("mk", element)
        return g.returning(g.apply("arith.divf" if bug else "arith.mulf", x, y))

    return write


def deep(element, layers, activation):
    """One layer takes the weights of the one before."""

    def write(bug):
        g = Graph(m=8, k=192, n=192)
        x, weights = g.input("mk", element), [g.input("kn", element, 0) for _ in range(layers)]
        weights[2] = weights[1 if bug else 2]
        for w in weights:
            x = g.cast(activation(g, linear(g, x, w)), element)
        return g.returning(x)

    return write


def relu(g, x):
    return g.apply("arith.maxnumf", x, 0)


def tanh(g, x):
    return g.apply("math.tanh", x)


def narrowed_input(narrow):
    def write(bug):
        g = Graph(m=24, k=320, n=40)
        x, w, bias = g.input("mk", "f32"), g.input("kn", "f32"), g.input("n", "f32")
        sums = g.contract(x, cut(g, w, narrow) if bug else w, "mn", named="matmul")
        return g.returning(g.apply("arith.addf", sums, bias))

    return write


def narrowed_between_layers(bug):
    g = Graph(m=16, k=96, n=96)
    x = tanh(g, linear(g, g.input("mk", "f32"), g.input("kn", "f32")))
    return g.returning(linear(g, cut(g, x, "f16") if bug else x, g.input("kn", "f32")))


def halves_through_bf16(bug):
    g = Graph(m=16, k=64)
    x, y = g.input("mk"), g.input("mk")
    x = g.cast(cut(g, x, "bf16"), "f16") if bug else x
    return g.returning(g.apply("arith.mulf", x, y))


def needs_positive(op):
    """The function's argument is an input's, and a product with the wrong weights follows."""

    def write(bug):
        g = Graph(m=24, k=48, n=48)
        x, spread = g.input("mk", "f32"), g.input("k", "f32")
        weights = [g.input("kn", "f32") for _ in range(2)]
        scale = call(g, op, g.apply("arith.addf", spread, 1e-5))
        return g.returning(linear(g, g.apply("arith.mulf", x, scale), weights[bug]))

    return write


def logarithm_of_a_product(bug):
    g = Graph(m=16, k=48, n=48)
    sums = linear(g, g.input("mk", "f32"), g.input("kn", "f32"))
    return g.returning(call(g, "log2" if bug else "log", sums))


def exponential_of_a_long_sum(bug):
    g = Graph(m=8, k=1024, n=16)
    sums = g.contract(g.input("mk"), g.input("kn"), "mn", named="matmul")
    return g.returning(call(g, "exp2" if bug else "exp", g.cast(sums, "f16")))


def rms_norm(bug):
    g = Graph(m=12, k=256)
    x = g.cast(g.input("mk"), "f32")
    power = [f"%n = arith.constant {4 if bug else 2} : i64", "%y = math.fpowi %x0, %n : T, i64"]
    mean = g.apply("arith.divf", g.reduce("arith.addf", compute(g, power, x), "m"), 256)
    scale = call(g, "rsqrt", g.apply("arith.addf", mean, 1e-6))
    x = g.cast(g.apply("arith.mulf", x, scale), "f16")
    return g.returning(g.apply("arith.mulf", x, g.input("k")))


def bias_after_a_long_sum(bug):
    g = Graph(m=8, k=2048, n=24)
    sums = g.contract(g.input("mk", "bf16"), g.input("kn", "bf16"), "mn", named="matmul")
    bias = g.input("n", "f32")
    return g.returning(g.cast(sums if bug else g.apply("arith.addf", sums, bias), "bf16"))


def scale_of_scores(bug):
    g = attention(h=1, q=20, k=40)
    return edited(g, "1.250000000e-01", "1.767766953e-01") if bug else g


def causal_mask(bug):
    return attention(mask=causal(offset=int(bug)), h=1, q=40, k=40)


def look_up(g, ids, table, *checks, row="%x0"):
    body = [
        *checks,
        f"%row = arith.index_cast {row} : {ids.element} to index",
        "%column = linalg.index 1 : index",
        f"%y = tensor.extract {table.name}[%row, %column] : {table.type}",
    ]
    return g.generic([ids], g.empty(ids.dims + table.dims[1:], table.element), body, 1)


def embedding(bug):
    """The twin has only the first half of the rows right."""
    g = Graph(m=40, v=90, k=24)
    ids, table = g.input("m", "i64"), g.input("vk")
    checks = [
        f"%inside = arith.cmpi ult, %x0, {g.constant(90, 'i64')} : i64",
        'cf.assert %inside, "no such token"',
        f"%low = arith.minsi %x0, {g.constant(45, 'i64')} : i64",
    ]
    return g.returning(look_up(g, ids, table, *checks, row="%low" if bug else "%x0"))


def unchecked_lookup(dynamic):
    def write(bug):
        g = Graph(dynamic, m=20, v=7, k=32, n=32)
        tables, ids = [g.input("vk")], g.input("m", "i32")
        tables.append(g.apply("arith.mulf", tables[0], -1))
        return g.returning(linear(g, look_up(g, ids, tables[bug]), g.input("kn")))

    return write


def two_tables(bug):
    """The ids must suit the smaller table."""
    g = Graph(m=24, v=300, t=3, k=16)
    ids = g.input("m", "i64")
    rows = [look_up(g, ids, g.input(dims, "f32")) for dims in ("vk", "tk")]
    return g.returning(g.apply("arith.subf" if bug else "arith.addf", *rows))


def lookup_of_a_lookup(bug):
    g = Graph(m=24, v=60, t=9, k=16)
    ids, classes = g.input("m", "i64"), g.input("v", "i32")
    body = [
        "%at = arith.index_cast %x0 : i64 to index",
        f"%y = tensor.extract {classes.name}[%at] : {classes.type}",
    ]
    rows = g.generic([ids], g.empty("m", "i32"), body, 0)
    rows = g.apply("arith.andi", rows, 7) if bug else rows
    return g.returning(look_up(g, rows, g.input("tk")))


def masked(element, ignored):
    """The twin always takes one side, so only a mask of both values fails both twins."""

    def write(bug):
        g = Graph(m=16, k=40)
        mask, sides = g.input("mk", element), [g.input("mk", "f32") for _ in range(2)]
        if element != "i1":
            test = f"%y = arith.cmpi ne, %x0, {g.constant(0, element)} : {element}"
            mask = compute(g, [test], mask, element="i1")
        sides[ignored] = sides[1 - ignored if bug else ignored]
        return g.returning(g.apply("arith.select", mask, *sides))

    return write


def padding_mask(bug):
    """As BERT adds it: integers that are 1 for a token and 0 for padding."""

    def mask(g, scores):
        hidden = g.apply("arith.subf", 1, g.cast(g.input("k", "i64"), "f32"))
        return g.apply("arith.addf", scores, g.apply("arith.mulf", hidden, 0 if bug else -1e4))

    return attention(mask=mask, h=1, q=16, k=32)


def sizes_through_an_expansion(bug):
    g = Graph("mn", m=5, n=7, u=1)
    x, row = g.input("mn", "f32"), g.input("n", "f32")
    row = g.reshape(row, "un", dims="un")
    body = [f"%y = arith.{'subf' if bug else 'addf'} %x0, %x1 : f32"]
    indices = ["mn", ["0", "n"], "mn"]
    return g.returning(g.generic([x, row], g.empty("mn", "f32"), body, 1, "mn", indices))


def sizes_through_a_collapse(bug):
    """One size must be four times another."""
    g = Graph("mr", m=5, h=4, r=20, k=16)
    x, rows = g.input("mhk", "f32"), g.input("rk", "f32")
    x = g.reshape(x, "mh", "k", dims="rk")
    return g.returning(g.apply("arith.subf" if bug else "arith.addf", x, rows))


def sizes_that_must_divide(bug):
    return f"""func.func @f(%x: tensor<?xf32>, %y: tensor<?x6xf32>) -> tensor<?x6xf32> {{
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %rows = arith.divui %length, %c6 : index
  %split = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 6]
    : tensor<?xf32> into tensor<?x6xf32>
  %z = arith.{"subf" if bug else "addf"} %split, %y : tensor<?x6xf32>
  return %z : tensor<?x6xf32>
}}"""


def sizes_through_casts(bug):
    return f"""func.func @f(%x: tensor<?x?xf32>, %y: tensor<?x?xf16>) -> tensor<?x24xf32> {{
  %fixed = tensor.cast %x : tensor<?x?xf32> to tensor<?x24xf32>
  %wide = arith.extf %y : tensor<?x?xf16> to tensor<?x?xf32>
  %other = tensor.cast %wide : tensor<?x?xf32> to tensor<?x24xf32>
  %z = arith.{"subf" if bug else "addf"} %fixed, %other : tensor<?x24xf32>
  return %z : tensor<?x24xf32>
}}"""


def sizes_through_a_concatenation(bug):
    first, second = ("%y", "%x") if bug else ("%x", "%y")
    return f"""!t = tensor<?x?xf32>
func.func @f(%x: !t, %y: !t, %z: !t) -> !t {{
  %both = tensor.concat dim(0) {first}, {second} : (!t, !t) -> !t
  %sum = arith.addf %both, %z : !t
  return %sum : !t
}}"""


def softmax_without_its_maximum(bug):
    g = Graph(m=16, k=48)
    x = g.input("mk", "f32")
    peak = g.reduce("arith.maximumf", x, "m")
    powers = call(g, "exp", x if bug else g.apply("arith.subf", x, peak))
    return g.returning(g.apply("arith.divf", powers, g.reduce("arith.addf", powers, "m")))


def clamp_after_a_product(bug):
    g = Graph(m=16, k=48, n=48)
    x = relu(g, linear(g, g.input("mk", "f32"), g.input("kn", "f32")))
    bound = g.constant(448 if bug else 240, "f32")
    return g.returning(compute(g, [f"%y = arith.minimumf %x0, {bound} : T"], x))


def epsilon_of_a_norm(bug):
    return edited(rms_norm(False), spell(1e-6, "f32"), spell(1e-4, "f32")) if bug else rms_norm(bug)


def lengths_of_rows(bug):
    g = Graph(m=40, k=48)
    x, lengths = g.input("mk", "f32"), g.input("m", "i64")
    body = [
        "%at = linalg.index 1 : index",
        "%word = arith.index_cast %at : index to i64",
        f"%counts = arith.cmpi {'sle' if bug else 'slt'}, %word, %x1 : i64",
        f"%y = arith.select %counts, %x0, {g.constant(0, 'f32')} : T",
    ]
    return g.returning(g.reduce("arith.addf", compute(g, body, x, lengths), "m"))


def ignored_label(bug):
    g = Graph(m=64)
    x, labels = g.input("m", "f32"), g.input("m", "i64")
    body = [
        f"%skips = arith.cmpi eq, %x1, {g.constant(-101 if bug else -100, 'i64')} : i64",
        f"%y = arith.select %skips, {g.constant(0, 'f32')}, %x0 : T",
    ]
    return g.returning(compute(g, body, x, labels))


def sign_of_a_conversion(bug):
    g = Graph(m=16, k=48, n=48)
    line = f"%y = arith.{'u' if bug else 's'}itofp %x0 : i32 to T"
    x = compute(g, [line], g.input("mk", "i32"), element="f32")
    return g.returning(linear(g, x, g.input("kn", "f32")))


def ties_of_a_rounding(bug):
    g = Graph(m=16, k=48)
    x = call(g, "round" if bug else "roundeven", g.input("mk", "f32"))
    return g.returning(compute(g, ["%y = arith.fptosi %x0 : f32 to T"], x, element="i8"))


def last_place_of_a_cache(bug):
    return f"""!cache = tensor<64x8xf16>
func.func @f(%cache: !cache, %row: tensor<1x8xf16>, %position: tensor<i64>) -> !cache {{
  %word = tensor.extract %position[] : tensor<i64>
  %wanted = arith.index_cast %word : i64 to index
  %last = arith.constant 62 : index
  %short = arith.minsi %wanted, %last : index
  %new = tensor.insert_slice %row into %cache[{"%short" if bug else "%wanted"}, 0] [1, 8] [1, 1]
    : tensor<1x8xf16> into !cache
  return %new : !cache
}}"""


def place_among_joined_indices(bug):
    """The first column indexes a dimension of 1, which must not limit the second."""
    return f"""func.func @f(%x: tensor<1x64xf32>, %places: tensor<16x1xi64>) -> tensor<16xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : tensor<16x1xi64>
  %both = tensor.concat dim(1) %zeros, %places
    : (tensor<16x1xi64>, tensor<16x1xi64>) -> tensor<16x2xi64>
  %empty = tensor.empty() : tensor<16xf32>
  %y = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
      outs(%empty : tensor<16xf32>) {{
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %first = tensor.extract %both[%i, %c0] : tensor<16x2xi64>
    %second = tensor.extract %both[%i, {"%c0" if bug else "%c1"}] : tensor<16x2xi64>
    %row = arith.index_cast %first : i64 to index
    %column = arith.index_cast %second : i64 to index
    %value = tensor.extract %x[%row, %column] : tensor<1x64xf32>
    linalg.yield %value : f32
  }} -> tensor<16xf32>
  return %y : tensor<16xf32>
}}"""


def distances_that_cancel(bug):
    """The diagonal is the root of the difference of two sums of the same terms."""
    g = Graph(m=32, n=32, k=64)
    x = g.input("mk", "f32")
    squares = g.reduce("arith.addf", g.apply("arith.mulf", x, x), "m")
    twice = g.apply("arith.mulf", g.contract(x, x.named("nk"), "mn"), -2.01 if bug else -2)
    total = g.apply("arith.addf", g.apply("arith.addf", twice, squares), squares.named("n"))
    return g.returning(call(g, "sqrt", g.apply("arith.maximumf", total, 0)))


TWINS = {
    "bf16 product": product("bf16"),
    "f16 product": product("f16"),
    "deep f16 layers": deep("f16", 8, relu),
    "deep bf16 layers": deep("bf16", 5, relu),
    "deep f32 layers": deep("f32", 4, tanh),
    "f32 weights cut to bf16": narrowed_input("bf16"),
    "f32 weights cut to f16": narrowed_input("f16"),
    **{f"{op} of an input": needs_positive(op) for op in ("rsqrt", "sqrt", "log")},
    "unchecked lookup": unchecked_lookup(""),
    "lookup in a dynamic table": unchecked_lookup("v"),
    **{f"{kind} mask {side}": masked(kind, side) for kind in ("i1", "i64") for side in (0, 1)},
} | {
    write.__name__.replace("_", " "): write
    for write in [
        narrowed_between_layers,
        halves_through_bf16,
        logarithm_of_a_product,
        exponential_of_a_long_sum,
        rms_norm,
        bias_after_a_long_sum,
        scale_of_scores,
        causal_mask,
        embedding,
        two_tables,
        lookup_of_a_lookup,
        padding_mask,
        sizes_through_an_expansion,
        sizes_through_a_collapse,
        sizes_that_must_divide,
        sizes_through_casts,
        sizes_through_a_concatenation,
        softmax_without_its_maximum,
        clamp_after_a_product,
        epsilon_of_a_norm,
        lengths_of_rows,
        ignored_label,
        sign_of_a_conversion,
        ties_of_a_rounding,
        last_place_of_a_cache,
        place_among_joined_indices,
        distances_that_cancel,
    ]
}


@pytest.mark.parametrize(("name", "chip"), rotate(TWINS))
def test_a_right_program_passes(name, chip):
    report = verify(TWINS[name](False), AUTO, f"--target={chip}")
    assert_verdict(report, "ok")
    assert report["launches"] > 0


@pytest.mark.parametrize("name", TWINS)
def test_its_wrong_twin_fails(name, against):
    report = against(TWINS[name](False), TWINS[name](True))
    assert_verdict(report, "wrong")
    assert report["max_error"] > 0 and not report["hazards"]


def wide_attention():
    g = Graph(q=72, k=104, d=32, e=32)
    scores = g.contract(g.input("qd"), g.input("dk"), "qk", named="matmul")
    return g.returning(g.contract(g.softmax(scores, "k"), g.input("ke"), "qe", named="matmul"))


@pytest.mark.parametrize(
    ("payload", "chip", "knob"),
    [
        *((wide_attention(), chip, "narrow_weights") for chip in CHIPS),
        (deep("f32", 3, tanh)(False), "sm_80", "tf32"),
    ],
    ids=[*CHIPS, "tf32"],
)
def test_rounding_that_a_knob_asks_for_is_allowed(payload, chip, knob):
    report = verify(payload, AUTO, f"--target={chip}", *knobs(**{knob: "true"}))
    assert_verdict(report, "ok")
    assert count_products(report) > 0


def test_rounding_that_nobody_asked_for_is_not(against):
    payload = wide_attention()
    assert_verdict(verify(payload, AUTO), "ok")
    g = Graph(q=72, k=104, d=32, e=32)
    scores = g.contract(g.input("qd"), g.input("dk"), "qk", named="matmul")
    weights = g.cast(g.softmax(scores, "k"), "f16")
    g.returning(g.contract(weights, g.input("ke"), "qe", named="matmul"))
    assert_verdict(against(payload, g), "wrong")


def elementwise(*lines):
    g = Graph(m=16, k=48)
    return g.returning(compute(g, lines, g.input("mk", "f32")))


NAN = elementwise(
    "%size = math.absf %x0 : T", "%below = arith.negf %size : T", "%y = math.log %below : T"
)
CONSTANT = elementwise("%y = arith.subf %x0, %x0 : T")
INSENSITIVE = elementwise(
    "%column = linalg.index 1 : index",
    "%word = arith.index_cast %column : index to i32",
    "%place = arith.sitofp %word : i32 to T",
    "%nothing = arith.subf %x0, %x0 : T",
    "%y = arith.addf %place, %nothing : T",
)


@pytest.mark.parametrize(
    ("payload", "reason"),
    [(NAN, "NaN"), (CONSTANT, "constant|same|one value"), (INSENSITIVE, "inputs")],
    ids=["NaN", "constant", "insensitive"],
)
def test_outputs_that_show_nothing_are_inconclusive(payload, reason, against):
    assert_verdict(verify(payload, AUTO, status=1), "inconclusive", reason)
    assert_verdict(against(payload, payload), "inconclusive", reason)


def test_the_summary_gives_the_verdict_and_the_reason():
    done = heddle("verify", "-", AUTO, stdin=str(NAN), status=1)
    assert done.stdout.startswith("inconclusive: ")
    assert re.search("error: inconclusive: .*NaN", done.stderr)


def test_a_mismatch_outweighs_a_doubt(against):
    assert_verdict(against(CONSTANT, edited(CONSTANT, "subf", "addf")), "wrong")


def test_a_hazard_is_wrong(against):
    payload = Matmul(64, 64, 64)
    program = heddle("apply", "-", AUTO, stdin=str(payload)).stdout
    report = against(payload, program.replace("gpu.barrier", ""))
    assert_verdict(report, "wrong")
    assert report["hazards"]


IDLE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}"""


def test_a_schedule_that_launches_nothing_is_inconclusive(tmp_path):
    (tmp_path / "idle.mlir").write_text(IDLE)
    report = verify(Matmul(16, 16, 16), "--schedule", tmp_path / "idle.mlir", status=1)
    assert_verdict(report, "inconclusive", "no kernel")
    assert report["launches"] == 0


def test_no_kernel_is_needed_where_none_was_promised(against):
    payload = Matmul(16, 16, 16)
    early = verify(payload, "--schedule=matmul_mma_sync", "--stop-after=1")
    for report in (early, against(payload, payload, status=0)):
        assert_verdict(report, "ok")
        assert report["launches"] == 0


def test_nothing_compared_and_nothing_run_is_inconclusive():
    report = verify(Matmul(16, 16, 16), status=1)
    assert_verdict(report, "inconclusive", "nothing|no kernel")
    assert report["max_error"] is None


def test_kernels_with_no_reference_are_checked_for_hazards():
    report = verify(heddle("apply", "-", AUTO, stdin=str(Matmul(64, 64, 32))).stdout)
    assert_verdict(report, "ok")
    assert report["max_error"] is None and report["launches"] == 1


LARGE = Matmul(1280, 1152, 1024)


@pytest.fixture(scope="module")
def large():
    return heddle("apply", "-", "--schedule=matmul_mma_sync", stdin=str(LARGE)).stdout


def test_a_sample_of_a_whole_grid_passes(large, against):
    report = against(LARGE, large, status=0)
    assert_verdict(report, "ok")
    assert report["blocks_run"] < report["blocks_total"]


def without_the_last_block(program):
    launch = re.search(r"gpu\.launch_func .*? blocks in \((%c(\d+)\w*)", program)
    fewer = f"%fewer = arith.constant {int(launch[2]) - 1} : index\n"
    return edited(program, launch[0], fewer + launch[0].replace(launch[1], "%fewer"))


def test_a_sample_of_a_short_grid_does_not(large, against):
    report = against(LARGE, without_the_last_block(large))
    assert report["verdict"] != "ok" and report["reasons"] and not report["hazards"]


def test_nor_does_one_whose_missing_tile_is_at_no_edge(against):
    # AMD's grid is dealt out among chiplets.
    payload = Matmul(2050, 1288, 512)
    program = heddle("apply", "-", AUTO, "--target=gfx942", stdin=str(payload)).stdout
    assert_verdict(against(payload, without_the_last_block(program)), "wrong")


def test_dynamic_sizes_are_tried_lopsided(against):
    """The twin is right up to 256 rows."""
    payload = Matmul(None, 16, None, form="generic")
    twin = edited(
        payload,
        "linalg.yield %s",
        """%row = linalg.index 0 : index
        %most = arith.constant 256 : index
        %counts = arith.cmpi ult, %row, %most : index
        %kept = arith.select %counts, %s, %z : f32
        linalg.yield %kept""",
    )
    assert_verdict(against(payload, twin), "wrong")


@pytest.mark.parametrize("seed", [21, 29, 94, 214, 215, 228, 268, 324, 409, 417, 446, 466])
def test_data_and_sizes_are_found_for_scatters_loops_calls_and_slices(seed):
    assert_verdict(verify(mixed_graphs.draw(seed), AUTO), "ok")


def test_a_constant_result_is_not_blamed_on_overflow():
    # An attention over exponentials of bytes, whose values are all alike.
    (reason,) = verify(mixed_graphs.draw(423), AUTO, status=1)["reasons"]
    assert "is constant" in reason


def test_sizes_that_an_export_leaves_unchecked():
    payload = (ROOT / "test/payloads/decode-with-a-dynamic-cache.mlir").read_text()
    assert_verdict(verify(payload, AUTO), "ok")


@pytest.mark.parametrize("outer", ["", "outer_dims_perm = [1, 0]"])
def test_the_reference_packs_and_unpacks(outer):
    tiles = f"{outer} inner_dims_pos = [1, 0] inner_tiles = [4, 2]"
    packed = f"tensor<{'3x5' if outer else '5x3'}x4x2xf32>"
    payload = f"""!t = tensor<9x10xf32>
func.func @f(%x: !t, %y: {packed}, %padding: f32) -> ({packed}, !t) {{
  %packed = linalg.pack %x padding_value(%padding : f32) {tiles} into %y : !t -> {packed}
  %plain = linalg.unpack %y {tiles} into %x : {packed} -> !t
  return %packed, %plain : {packed}, !t
}}"""
    assert_verdict(verify(payload, AUTO), "ok")


def test_a_position_out_of_range_is_no_crash(files):
    arrays = [np.zeros((64, 8), "f2"), np.ones((1, 8), "f2"), np.array(64)]
    report = verify(last_place_of_a_cache(False), AUTO, *files(arrays), status=1)
    assert_verdict(report, "inconclusive", "tensor.insert_slice")


RNG = np.random.default_rng(0)
A, B = (RNG.standard_normal(shape).astype("f2") for shape in [(24, 40), (40, 16)])
C = RNG.standard_normal((24, 16)).astype("f4")
D = A.astype("f8") @ B + C
SMALL = Matmul(24, 16, 40)


def one_off(array):
    array = array.copy()
    array.flat[-1] += 1
    return array


@pytest.fixture
def files(tmp_path):
    def save(inputs=(), expected=()):
        flags = []
        for flag, arrays in (("input", inputs), ("expected", expected)):
            for index, array in enumerate(arrays):
                path = tmp_path / f"{flag}{index}.npy"
                path.write_bytes(array) if isinstance(array, bytes) else np.save(path, array)
                flags.append(f"--{flag}={path}")
        return flags

    return save


def test_inputs_give_the_dynamic_sizes(files):
    report = verify(Matmul(None, None, None), AUTO, *files([A, B, C]))
    assert_verdict(report, "ok")
    assert report["launches"] == 1


def test_inputs_reach_what_random_data_does_not(files, against):
    payload = elementwise("%y = arith.addf %x0, %x0 : T")
    twin = elementwise(
        "%rare = arith.constant 12345.0 : T",
        "%is_rare = arith.cmpf oeq, %x0, %rare : T",
        "%twice = arith.addf %x0, %x0 : T",
        "%y = arith.select %is_rare, %x0, %twice : T",
    )
    x = payload.inputs[0].array.copy()
    assert_verdict(against(payload, twin, *files([x]), status=0), "ok")
    x[3, 5] = 12345
    report = against(payload, twin, *files([x]))
    assert_verdict(report, "wrong")
    assert report["max_error"] == 12345


def test_inputs_that_show_nothing_are_inconclusive(files):
    for arrays in ([0 * A, B, 0 * C], [np.full_like(A, np.nan), B, C]):
        assert_verdict(verify(SMALL, AUTO, *files(arrays), status=1), "inconclusive")


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f4", "f2"])
def test_expected_floats_of_any_width(dtype, files):
    assert_verdict(verify(SMALL, AUTO, *files([A, B, C], [D.astype(dtype)])), "ok")
    report = verify(SMALL, AUTO, *files([A, B, C], [one_off(D).astype(dtype)]), status=1)
    assert_verdict(report, "wrong")
    assert report["max_error"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("dtype", ["i2", "i8", "f8"])
def test_expected_integers_of_any_type(dtype, files):
    payload, inputs = Matmul(24, 16, 40, "i8", "i32", fill=True), [A.astype("i1"), B.astype("i1")]
    sums = (inputs[0].astype("i8") @ inputs[1]).astype(dtype)
    assert_verdict(verify(payload, AUTO, *files(inputs, [sums])), "ok")
    assert_verdict(verify(payload, AUTO, *files(inputs, [one_off(sums)]), status=1), "wrong")


def test_an_exact_answer_allows_for_the_payloads_own_rounding(files):
    g = Graph(m=8, k=64, n=64)
    x = g.input("mk", "bf16")
    exact = x.array.astype("f8")
    for _ in range(3):
        weights = g.input("kn", "bf16", rounded(g.rng.standard_normal((64, 64)) / 8, "bf16"))
        x, exact = g.cast(linear(g, x, weights), "bf16"), exact @ weights.array
    inputs = [value.array for value in g.inputs]
    assert_verdict(verify(g.returning(x), AUTO, *files(inputs, [exact])), "ok")
    assert_verdict(verify(g, AUTO, *files(inputs, [1.1 * exact]), status=1), "wrong")


def test_expected_arrays_check_the_payload_itself(files):
    assert_verdict(verify(SMALL, *files([A, B, C], [D])), "ok")
    assert_verdict(verify(SMALL, *files([A, B, C], [D - C]), status=1), "wrong")


def test_expected_arrays_check_kernels_with_no_reference(files):
    program = heddle("apply", "-", AUTO, stdin=str(Matmul(24, 16, 40, container="memref"))).stdout
    assert_verdict(verify(program, *files([A, B, C], [D])), "ok")
    assert_verdict(verify(program, *files([A, B, C], [one_off(D)]), status=1), "wrong")


WRITES_TWO = """!m = memref<24x16xf32>
func.func @f(%sum: !m, %x: !m, %square: !m) -> !m {
  %twice = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%twice : !m)
  linalg.add ins(%x, %twice : !m, !m) outs(%sum : !m)
  linalg.mul ins(%x, %x : !m, !m) outs(%square : !m)
  return %twice : !m
}"""


def test_expected_arrays_are_the_results_and_then_the_written_arguments(files):
    inputs, expected = [0 * C, C, 0 * C], [2 * C, 3 * C, C * C]
    assert_verdict(verify(WRITES_TWO, *files(inputs, expected)), "ok")
    for place in range(3):
        wrong = [one_off(x) if i == place else x for i, x in enumerate(expected)]
        assert_verdict(verify(WRITES_TWO, *files(inputs, wrong), status=1), "wrong")


def test_an_expected_nan_is_no_wildcard(files):
    expected = D.copy()
    expected[2, 3] = np.nan
    assert_verdict(verify(SMALL, AUTO, *files([A, B, C], [expected]), status=1), "wrong")


@pytest.mark.parametrize(
    ("inputs", "expected", "message"),
    [
        ([A, B], [], "3 arguments.*2 given"),
        ([A, B, C, C], [], "3 arguments.*4 given"),
        ([A.T, B, C], [], "argument 0 has type tensor<24x40xf16>, but its array is 40x24"),
        ([A.astype("f8"), B, C], [], "holds float64, but f16 takes float16"),
        ([b"1,2,3\n", B, C], [], "input0.npy: this is not a .npy file"),
        ([], [D], "--input"),
        ([A, B, C], [D, D], "--expected.*2 given"),
        ([A, B, C], [D.T], "16x24"),
        ([A, B, C], [D.ravel()], "384"),
        ([A, B, C], [D.astype("c8")], "does not hold plain numbers"),
        ([A, B, C], [b""], "expected0.npy: this is not a .npy file"),
    ],
)
def test_bad_arrays(inputs, expected, message, files):
    done = heddle("verify", "-", AUTO, *files(inputs, expected), stdin=str(SMALL), status=None)
    assert done.returncode in (1, 2) and re.search(message, done.stderr), done.stderr
    assert not done.stdout.startswith("ok")


def test_a_missing_file_is_named(files, tmp_path):
    flags = [*files([A, B, C]), "--expected", tmp_path / "lost.npy"]
    assert "lost.npy" in heddle("verify", "-", AUTO, *flags, stdin=str(SMALL), status=1).stderr


@pytest.fixture
def regress(tmp_path):
    def on(payload, *cases):
        """The names of the cases that pass, and all that was said."""
        (tmp_path / "payload.mlir").write_text(str(payload))
        shared = {"payload": "payload.mlir", "schedule": "auto"}
        (tmp_path / "suite.yaml").write_text(json.dumps({"cases": [shared | x for x in cases]}))
        done = heddle("regress", tmp_path / "suite.yaml", status=None)
        passed = re.findall(r"^ok +(\S+)", done.stdout, re.MULTILINE)
        assert (done.returncode == 0) == (len(passed) == len(cases)), done.stdout + done.stderr
        return passed, done.stdout + done.stderr

    return on


def test_a_suite_takes_arrays_from_beside_it(files, regress):
    files([A, B, C], [D, one_off(D)])
    case = {"verify": True, "inputs": [f"input{i}.npy" for i in range(3)]}
    passed, said = regress(
        Matmul(None, 16, 40),
        case | {"name": "inputs"},
        case | {"name": "right", "expected": ["expected0.npy"]},
        case | {"name": "wrong", "expected": ["expected1.npy"]},
        case | {"name": "lost", "expected": ["lost.npy"]},
    )
    assert passed == ["inputs", "right"] and "mismatch" in said and "lost.npy" in said


def test_expected_arrays_in_a_suite_are_never_ignored(files, regress):
    files([A, B, C], [one_off(D)])
    inputs = [f"input{i}.npy" for i in range(3)]
    assert not regress(SMALL, {"name": "c", "inputs": inputs, "expected": ["expected0.npy"]})[0]


def test_a_suite_takes_sizes(regress):
    case = {"verify": True, "limits": {"blocks_total": 1}}
    passed, said = regress(
        Matmul(None, None, None),
        case | {"name": "small", "sizes": [16, 32, 8]},
        case | {"name": "tall", "sizes": [2000, 32, 8]},
        case | {"name": "few", "sizes": [16, 32]},
    )
    assert passed == ["small"] and "blocks_total is" in said


def test_an_inconclusive_case_fails(regress):
    passed, said = regress(NAN, {"name": "c", "verify": True})
    assert not passed and "inconclusive" in said


def test_any_count_can_be_limited(regress):
    payload = Matmul(64, 64, 32, container="memref")
    report = verify(payload, AUTO)
    counts = {name: report[name] for name in ("launches", "blocks_run", "blocks_total")}
    counts |= {f"instructions.{name}": n for name, n in report["instructions"].items()}
    for name, sides in report["traffic"].items():
        counts |= {f"traffic.{name}.{side}": n for side, n in sides.items()}
    assert counts["traffic.arg0.read"] >= 64 * 32 * 2 and counts["traffic.arg2.written"]
    lower = {name: n - 1 for name, n in counts.items() if n}
    passed, said = regress(
        payload, {"name": "met", "limits": counts}, {"name": "missed", "limits": lower}
    )
    assert passed == ["met"]
    for name in lower:
        assert f"{name} is {counts[name]}," in said


def test_a_limit_on_a_family_of_instructions(regress):
    payload = Matmul(64, 64, 32)
    products = count_products(verify(payload, AUTO))
    passed, _ = regress(
        payload,
        {"name": "met", "limits": {"instructions.mma.sync": products}},
        {"name": "missed", "limits": {"instructions.mma.sync": products - 1}},
    )
    assert passed == ["met"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"limits": {"lunches": 1}}, "lunches"),
        ({"limits": {"traffic.arg0": 1 << 30}}, "traffic.arg0"),
        ({"limits": {"traffic.arg0.red": 1 << 30}}, "traffic.arg0.red"),
        ({"limits": {"traffic.arg7.read": 1 << 30}}, "traffic.arg7.read"),
        ({"limits": {"launches": "few"}}, "launches|few"),
        ({"sizes": ["many"]}, "sizes|many"),
        ({"sizes": [-4]}, "sizes|-4"),
        ({"inputs": {"a": "a.npy"}}, "inputs"),
    ],
)
def test_bad_keys(keys, message, regress):
    passed, said = regress(Matmul(None, 16, 16), {"name": "c", "verify": True} | keys)
    assert not passed and re.search(f"error: .*({message})", said), said
