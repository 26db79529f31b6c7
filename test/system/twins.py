"""Right programs, each with a wrong twin."""

import re

from graph import Graph, spell
from layers import attention, causal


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
