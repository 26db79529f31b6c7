"""Draws a function that mixes the ops that exporters write.

A step takes the builder and a value, and gives a new value, or raises Unfit.
"""

import math

import numpy as np
from graph import FUNCTIONS, ins
from mixed_builder import (
    EPSILONS,
    Builder,
    Size,
    function,
    loops,
    names,
    need,
    peak,
    put,
    sum_error,
    types,
)
from mixed_moves import MOVES, draw_element, extract_slice, own_place, reshape

# Each function, and its steepest slope between -4 and 4. None: it is its own slope.
SMOOTH = {
    "math.tanh": (np.tanh, 1),
    "math.exp": (np.exp, None),
    "math.sin": (np.sin, 1),
    "math.cos": (np.cos, 1),
    "math.erf": (np.vectorize(math.erf, otypes="d"), 1.2),
}
POSITIVE = {"math.log": np.log, "math.sqrt": np.sqrt, "math.rsqrt": lambda x: x**-0.5}


def inexact(array):
    """The error of a library function, before it is rounded to the result's type."""
    return 4 * EPSILONS["f32"] * max(peak(array), 1)


def unary(g, x, op=None):
    op = op or g.pick(*SMOOTH, *POSITIVE, "abs", "arith.negf", "square")
    line = " {0} : {t}"
    if op == "abs":
        need(x.element != "i1")
        return g.elementwise(f"math.abs{x.element[0]}" + line, [x], x.element, abs(x.wide), x.error)
    x = g.tame(x)
    if op == "arith.negf":
        return g.elementwise(op + line, [x], x.element, -x.wide, x.error)
    if op == "square":
        power, kind = g.pick(("powf", x.element), ("fpowi", "i32"), ("fpowi", "i64"))
        both = x.element if power == "powf" else f"{x.element}, {kind}"
        body, array = [f"%y = math.{power} %x0, {g.number(2, kind)} : {both}"], x.wide**2
        error = 2 * peak(x.array) * x.error + inexact(array)
        return g.generic([x], g.empty(x.sizes, x.element), body, array, error)
    if op in POSITIVE:
        x = g.with_number("arith.addf", unary(g, x, "abs"), 1)
    compute, slope = SMOOTH.get(op) or (POSITIVE[op], 1)
    array = compute(x.wide)
    error = x.error * (slope or peak(array)) + inexact(array)
    return g.elementwise(op + line, [x], x.element, array, error)


def combine(g, x, y, op=None):
    """An op of two values, its result and its error."""
    if x.element == "i1":
        op = g.pick("arith.andi", "arith.ori", "arith.xori")
    elif x.is_float:
        op = op or g.pick("arith.addf", "arith.subf", "arith.mulf", "arith.maximumf")
    else:
        op = g.pick("arith.addi", "arith.subi", "arith.muli", "arith.maxsi", "arith.xori")
    error = x.error + y.error
    if op == "arith.mulf":
        error = x.error * peak(y.array) + y.error * peak(x.array)
    return op, FUNCTIONS[op](x.wide, y.wide), error


def binary(g, x, y=None, op=None):
    y = y or g.partner(x)
    op, array, error = combine(g, x, y, op)
    return g.elementwise(op + " {0}, {1} : {t}", [x, y], x.element, array, error)


def in_place(g, x):
    """Updates x, which later steps may still read."""
    y = g.partner(x)
    op, array, error = combine(g, x, y)
    return g.generic([y], x, [f"%y = {op} %x1, %x0 : {x.element}"], array, error)


def bias(g, x):
    axis = g.axis(x)
    others = [i for i in range(x.rank) if i != axis]
    row = g.weights([x.sizes[axis]], x.element)
    return binary(g, x, g.broadcast(row, x.sizes, others) if others else row)


def cast(g, x):
    element = g.pick("f16", "f16", "f32", "f32", "i8", "i32", "i64")
    need(element != x.element)
    return g.cast(x, element)


def scale(g, x):
    """By a scalar from a tensor: an argument of rank 0, or x itself."""
    x = g.tame(x)
    source = g.input([], x.element, g.pick(0.5, -1.5, 2)) if g.chance(0.7) else x
    name, number = draw_element(g, source)
    return g.with_number("arith.mulf", x, float(number), name, source.error)


def select(g, x):
    y = g.partner(x)
    if g.chance(0.6):
        mask = (g.input if any(x.dynamic) else g.constant)(x.sizes, "i1")
    else:
        need(x.element != "i1")
        need((abs(x.wide - y.wide) >= 8 * (x.error + y.error)).all())
        op = "arith.cmpf ogt," if x.is_float else "arith.cmpi sgt,"
        mask = g.elementwise(op + " {0}, {1} : {t}", [x, y], "i1", x.wide > y.wide)
        y = g.weights(x.sizes, x.element)
    g.values.append(mask)
    op, array = "arith.select {0}, {1}, {2} : {t}", np.where(mask.array, x.array, y.array)
    return g.elementwise(op, [mask, x, y], x.element, array, max(x.error, y.error))


def add_nibbles(g, x):
    need(x.element != "i1")
    return binary(g, x, g.cast(g.constant(x.sizes, "i4"), x.element))


def product_error(a, b, bound, depth):
    """Errors of the terms are independent, so they add up as squares do."""
    carried = (a.error * peak(b.array) + b.error * peak(a.array)) * math.sqrt(depth) / 2
    return carried + sum_error(peak(bound), a, b)


def multiply(g, a, b, start=None):
    acc = "f32" if a.is_float else "i32"
    start = start or g.fill([*a.sizes[:-1], b.sizes[-1]], acc)
    bound = abs(a.wide) @ abs(b.wide) + abs(start.wide)
    error = product_error(a, b, bound, a.sizes[-1].n) + start.error
    if not error and a.is_float:
        error = sum_error(peak(bound), start)
    op = "matmul" if a.rank == 2 else "batch_matmul"
    return g.write(op, [a, b], start, a.wide @ b.wide + start.wide, error)


def as_factor(g, x):
    element = g.pick("f16", "f16", "f16", "f32", "i8")
    if x.element == "i8":
        return x
    if element == "i8" and x.is_float:
        x = g.with_number("arith.mulf", g.tame(x), 8)
    return g.cast(x, element) if element == "i8" else g.tame(x, element)


def matmul(g, x):
    """A linear layer: leading axes are merged, and split again afterwards."""
    need(x.rank > 1)
    x = as_factor(g, x)
    a = g.collapse(x, 0, x.rank - 1)
    if x.rank == 2 and g.chance(0.25):
        return multiply(g, g.weights([g.size(), a.sizes[0]], a.element), a)
    match g.pick("plain", "plain", "plain", "transposed", "transposed", "itself", "nibbles"):
        case "plain":
            b = g.weights([a.sizes[1], g.size()], a.element)
        case "transposed":
            b = g.transpose(g.weights([g.size(), a.sizes[1]], a.element), [1, 0])
        case "itself":
            b = g.transpose(g.partner(a), [1, 0])
        case "nibbles":
            b = g.cast(g.constant([a.sizes[1], g.size()], "i4"), a.element)
    start = None
    if g.chance(0.25):
        start = g.partner(g.empty([a.sizes[0], b.sizes[1]], "f32" if a.is_float else "i32"))
    return g.expand(multiply(g, a, b, start), 0, x.sizes[:-1])


def batch_matmul(g, x):
    need(x.rank > 2)
    a = g.collapse(as_factor(g, x), 0, x.rank - 2)
    b = g.weights([a.sizes[0], a.sizes[2], g.size(40)], a.element)
    return g.expand(multiply(g, a, b), 0, x.sizes[:-2])


def fold(g, x, op, axes):
    start = -np.inf if "max" in op else 0
    out = g.fill([s for i, s in enumerate(x.sizes) if i not in axes], x.element, start)
    array, error = FUNCTIONS[op].reduce(x.wide, tuple(axes), initial=start), x.error
    if "add" in op:
        error *= math.prod(x.array.shape[i] for i in axes) ** 0.75
        error += sum_error(peak(abs(x.wide).sum(tuple(axes))), x)
    line, dims = f"%y = {op} %x0, %x1 : {x.element}", loops(x.rank)
    if g.chance(0.3):
        rest = f"dimensions = {axes} (%x0: {x.element}, %x1: {x.element})"
        rest += f" {{\n    {line}\n    linalg.yield %y : {x.element}\n  }}"
        return g.short("reduce", [x], out, rest, array, error)
    indices = [dims, [d for i, d in enumerate(dims) if i not in axes]]
    return g.generic([x], out, [line], array, error, indices, x.rank)


def summable(g, x):
    return g.cast(x, "f32" if x.is_float else g.pick("i32", "i64"))


def reduce(g, x):
    axes = sorted({g.axis(x) for _ in range(g.pick(1, 1, 2))})
    if x.is_float and g.chance(0.4):
        return fold(g, x, g.pick("arith.maximumf", "arith.maxnumf"), axes)
    x = summable(g, x)
    return fold(g, x, f"arith.add{x.element[0]}", axes)


def centre(g, x, axis=None):
    x, axis = g.tame(x) if axis is None else x, g.axis(x) if axis is None else axis
    most = g.broadcast(fold(g, x, "arith.maximumf", [axis]), x.sizes, [axis])
    return binary(g, x, most, "arith.subf")


def need_clear_order(x, axis):
    """Ties are fine between exact numbers only."""
    need((np.diff(np.sort(x.wide, axis), axis=axis) >= 8 * x.error).all())


def argmax(g, x):
    x, axis, dims = g.tame(x, most=1000), g.axis(x), loops(x.rank)
    need(x.sizes[axis].n)
    need_clear_order(x, axis)
    sizes = put(x.sizes, axis)
    outs = [g.fill(sizes, x.element, -np.inf), g.fill(sizes, "i64")]
    body = [
        f"%at = linalg.index {axis} : index",
        "%word = arith.index_cast %at : index to i64",
        f"%most = arith.maximumf %x0, %x1 : {x.element}",
        f"%wins = arith.cmpf ogt, %x0, %x1 : {x.element}",
        "%y = arith.select %wins, %word, %x2 : i64",
    ]
    indices = [dims, put(dims, axis), put(dims, axis)]
    op, region = g.generic_parts([x, *outs], body, f"%most, %y : {x.element}, i64", indices, x.rank)
    most = g.tensor(sizes, x.element, x.wide.max(axis), x.error)
    where = g.tensor(sizes, "i64", x.wide.argmax(axis))
    return g.two_results(f"linalg.{op} {ins(x)}", outs, region, [most, where], "({})")[1]


def softmax(g, x, axis=None):
    if axis is None:
        x, axis = g.tame(x, "f32"), g.pick(g.axis(x), x.rank - 1)
    powers = np.exp(x.wide - x.wide.max(axis, keepdims=True, initial=-np.inf))
    array = powers / powers.sum(axis, keepdims=True)
    error = (2 * x.error + 16 * EPSILONS["f32"]) * peak(array)
    # The spelled-out form would pass a mask's infinities through values that must be finite.
    if g.chance() or np.isinf(x.array).any():
        return g.write(f"softmax dimension({axis})", [x], g.empty(x.sizes, "f32"), array, error)
    powers = g.elementwise("math.exp {0} : {t}", [centre(g, x, axis)], "f32", powers)
    sums = g.broadcast(fold(g, powers, "arith.addf", [axis]), x.sizes, [axis])
    return g.elementwise("arith.divf {0}, {1} : {t}", [powers, sums], "f32", array, error)


def attention(g, x):
    need(x.rank > 1)
    query = g.tame(x, g.pick("f16", "f16", "f32"), 2)
    query = g.collapse(query, 0, x.rank - 2) if x.rank > 2 else query
    *batch, _, depth = query.sizes
    if g.chance(0.25):
        key, value = g.partner(query), g.partner(query)
    else:
        key = g.input([*batch, g.size(least=1), depth], query.element)
        value = g.input([*key.sizes[:-1], g.pick(depth, g.size())], query.element)
    last = query.rank - 1
    scores = multiply(g, query, g.transpose(key, [*range(last - 1), last, last - 1]))
    scores = g.with_number("arith.mulf", scores, g.pick(0.125, 0.25))
    if g.chance(0.3):
        grid = np.indices(scores.array.shape)
        body = [
            *own_place(scores.rank),
            f"%hide = arith.cmpi sgt, %d{last}, %d{last - 1} : index",
            f"%y = arith.select %hide, {g.number(-np.inf, 'f32')}, %x0 : f32",
        ]
        masked = g.generic([scores], g.empty(scores.sizes, "f32"), body, scores.array, scores.error)
        masked.array = np.where(grid[-1] > grid[-2], -np.inf, scores.array)
        scores = masked
    weights = softmax(g, scores, last)
    narrow = g.cast(weights, query.element)
    # The weights add up to 1, so their relative error passes on once, not once for each key.
    # An online softmax rounds them before it divides, so even exact ones count.
    relative = 2 * scores.error + 16 * EPSILONS["f32"] + EPSILONS[query.element]
    out = g.fill([*query.sizes[:-1], value.sizes[-1]], "f32")
    error = relative * peak(value.array) + value.error
    op = "batch_matmul" if batch else "matmul"
    return g.write(op, [narrow, value], out, narrow.wide @ value.wide, error)


def as_image(g, x):
    """x with four axes, and padded perhaps, and the two of them that windows slide along."""
    need(x.rank > 1)
    x = g.collapse(x, 0, 2) if x.rank == 5 else x
    if x.rank == 2:
        n = x.sizes[0].n
        rows = g.pick(*(i for i in range(1, 10) if n % i == 0))
        x = g.expand(x, 0, [Size(rows), g.derive("divui", x.sizes[0], rows)])
    if x.rank == 3:
        x = g.expand(x, 0, [Size(1), x.sizes[0]])
    axes = g.pick((1, 2), (2, 3))
    if g.chance():
        x = g.pad(x, *([g.pick(0, 1, 1) * (i in axes) for i in range(4)] for _ in range(2)))
    return x, axes


def slide(g, x, axes):
    """The op's attributes, the taps, the result's sizes, and x with the taps as last two axes."""
    taps, strides, dilations = (
        [g.pick(*options) for _ in axes] for options in ((1, 2, 3, 3), (1, 1, 2), (1, 1, 1, 2))
    )
    sizes, patches = x.sizes, x.wide
    for axis, tap, stride, dilation in zip(axes, taps, strides, dilations, strict=True):
        reach = (tap - 1) * dilation + 1
        need(sizes[axis].n >= reach)
        sizes[axis] = g.derive("divui", g.derive("addi", sizes[axis], stride - reach), stride)
        places = np.arange(sizes[axis].n)[:, None] * stride + np.arange(tap) * dilation
        patches = np.moveaxis(patches.take(places, axis), axis + 1, -1)
    strides, dilations = (f"dense<{steps}> : tensor<2xi64>" for steps in (strides, dilations))
    attributes = f"{{strides = {strides}, dilations = {dilations}}}"
    return attributes, [Size(tap) for tap in taps], sizes, patches


def convolution(g, x):
    x, axes = as_image(g, as_factor(g, x))
    attributes, taps, sizes, patches = slide(g, x, axes)
    if axes == (1, 2):
        op, formula, channel = "conv_2d_nhwc_hwcf", "npqcrs,rscf->npqf", 3
        weights = g.weights([*taps, sizes[3], g.size(24)], x.element)
    else:
        op, formula, channel = "conv_2d_nchw_fchw", "ncpqrs,fcrs->nfpq", 1
        weights = g.weights([g.size(24), sizes[1], *taps], x.element)
    filters = weights.sizes[3 if channel == 3 else 0]
    out = g.fill(put(sizes, channel, filters), "f32" if x.is_float else "i32")
    bound = np.einsum(formula, abs(patches), abs(weights.wide))
    error = product_error(x, weights, bound, sizes[channel].n * taps[0].n * taps[1].n)
    array = np.einsum(formula, patches, weights.wide)
    return g.write(f"{op} {attributes}", [x, weights], out, array, error)


def pooling(g, x):
    kind = g.pick("max", "sum")
    x, axes = as_image(g, g.tame(x, "f32" if kind == "sum" else None))
    attributes, taps, sizes, patches = slide(g, x, axes)
    op = f"pooling_{'nhwc' if axes == (1, 2) else 'nchw'}_{kind} {attributes}"
    out = g.fill(sizes, x.element, -np.inf if kind == "max" else 0)
    error = x.error if kind == "max" else 4 * x.error + sum_error(9 * peak(x.array), x)
    array = getattr(patches, kind)((-2, -1))
    return g.write(op, [x, g.empty(taps, x.element)], out, array, error)


def scan(g, x):
    x, axis = summable(g, x), g.axis(x)
    # A scan's work, like a sort's, is quadratic in the row.
    need(x.array.size * x.sizes[axis].n < 50_000)
    outs = [g.fill(x.sizes, x.element), g.fill(put(x.sizes, axis), x.element)]
    error = x.error * x.sizes[axis].n ** 0.75 + sum_error(peak(abs(x.wide).sum(axis)), x)
    sums = g.tensor(x.sizes, x.element, x.wide.cumsum(axis), error)
    body = [f"%y = arith.add{x.element[0]} %a, %b : {x.element}"]
    arguments = [f"%a: {x.element}", f"%b: {x.element}"]
    region = g.region(arguments, body, f"tm_tensor.yield %y : {x.element}")
    op = f"tm_tensor.scan dimension({axis}) inclusive(true) {ins(x)}"
    totals = g.tensor(outs[1].sizes, x.element, x.wide.sum(axis), error)
    g.two_results(op, outs, region, [sums, totals])
    # torch-mlir leaves the total of a single element unwritten.
    if x.sizes[axis].n == 1:
        g.values.remove(totals)
    return sums


def sort(g, x):
    axis, descends = g.axis(x), g.chance()
    need(x.element != "i1" and x.array.size * x.sizes[axis].n < 30_000)
    need_clear_order(x, axis)
    body = [f"%at = linalg.index {axis} : index", "%y = arith.index_cast %at : index to i64"]
    places = g.generic([], g.empty(x.sizes, "i64"), body, np.indices(x.array.shape)[axis])
    order = np.argsort(-x.wide if descends else x.wide, axis, kind="stable")
    test = f"{'cmpf o' if x.is_float else 'cmpi s'}{'ge' if descends else 'le'}"
    arguments = [f"%a: {x.element}", f"%b: {x.element}", "%i: i64", "%j: i64"]
    body = [f"%y = arith.{test}, %a, %b : {x.element}"]
    region = g.region(arguments, body, "tm_tensor.yield %y : i1")
    keys = g.tensor(x.sizes, x.element, np.take_along_axis(x.array, order, axis), x.error)
    results = [keys, g.tensor(x.sizes, "i64", order)]
    return g.pick(*g.two_results(f"tm_tensor.sort dimension({axis})", [x, places], region, results))


def loop(g, x):
    x, trips = g.tame(x, "f32", 1), g.pick(0, 1, 2, 2, 3, 3, 4)
    other = g.partner(x)
    match g.pick("recur", "swap", "rows"):
        case "recur":
            need(x.rank == 2)
            sizes = [x.sizes[1]] * 2
            w = g.input(sizes, "f32", g.random(sizes, "f32") / 4)
            return g.repeat([x, other], trips, lambda _, a, b: [multiply(g, a, w, b), a])
        case "swap":
            return g.repeat([x, other], trips, lambda _, a, b: [b, binary(g, a, b)])
    axis = g.axis(x)
    need(x.array.size and x.sizes[axis].n >= trips)

    def add_row(trip, a):
        window = put([Size(0)] * x.rank, axis, trip), put(x.sizes, axis, Size(1))
        return [g.insert(binary(g, g.slice(a, *window), g.slice(other, *window)), a, *window)]

    return g.repeat([x], trips, add_row)


def call(g, x):
    """Moves a step or two into a private function, which gets any new arguments passed on."""
    known = len(g.inputs)
    with g.nested(x) as lines:
        y = x
        for _ in range(g.pick(1, 2)):
            y = advance(g, y)
    arguments, callee = [x, *g.inputs[known:]], f"@part{len(g.callees)}"
    g.callees.append(function(f"private {callee}", arguments, lines, [y]))
    text = f"func.call {callee}({names(arguments)}) : ({types(arguments)}) ->"
    return g.like(text, y, y.array, y.error)


STEPS = MOVES | {
    unary: 5,
    binary: 5,
    in_place: 4,
    bias: 3,
    cast: 2,
    scale: 3,
    select: 3,
    add_nibbles: 1,
    matmul: 14,
    batch_matmul: 8,
    reduce: 4,
    centre: 1,
    argmax: 2,
    softmax: 3,
    attention: 6,
    convolution: 6,
    pooling: 4,
    scan: 2,
    sort: 3,
    loop: 4,
    call: 3,
}


def advance(g, x, wanted=()):
    for step in wanted:
        if y := g.attempt(step, x):
            wanted.remove(step)
            return y
    while True:
        if y := g.attempt(g.rng.choices(list(STEPS), list(STEPS.values()))[0], x):
            return y


def constant(g, _):
    return g.constant(
        [Size(g.size(9).n) for _ in range(g.pick(0, 1, 2))], g.pick("f32", "i1", "i8")
    )


def draw(seed):
    g = Builder(seed)
    limits = g.pick([70], *[[70, 70]] * 5, *[[4, 36, 36]] * 4, [2, 9, 12, 16], [2, 16, 9, 9])
    element = g.pick("f16", "f16", "f16", "f32", "f32", "f32", "i8", "i32")
    x = g.input([g.size(most) for most in limits], element)
    g.values.append(x)
    # Each seed favours two steps in turn, so that a short run of seeds has the rare ones too.
    wanted = [list(STEPS)[(seed + turn) % len(STEPS)] for turn in (0, len(STEPS) // 2)]
    for left in range(g.rng.randint(3, 6), 0, -1):
        # Going back leaves a branch that is either returned or dead. Past an empty value
        # there is little to compare, so that happens more often there.
        if g.chance(0.2 if x.array.size else 0.6):
            g.results += [x] * g.chance(0.7)
            x = g.pick(*g.values)
        x = advance(g, x, wanted if left <= 2 or g.chance() else ())
    g.results.append(x)
    for _ in range(g.pick(0, 0, 1, 1, 2)):
        extra = g.pick(x, g.pick(*g.inputs), g.pick(*g.values), g.pick(*g.values))
        if g.chance():
            extra = g.attempt(g.pick(extract_slice, reshape, constant), extra) or extra
        g.results.append(extra)
    g.rng.shuffle(g.results)
    return g
