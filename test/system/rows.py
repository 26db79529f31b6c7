"""The layers between products: norms, other reductions, moves and look-ups."""

import numpy as np
from graph import Graph, ins


def rsqrt(g, x):
    body = [f"%y = math.rsqrt %x0 : {x.element}"]
    return g.generic([x], g.empty(x.dims, x.element), body, x.array**-0.5)


def mean(g, x, rows):
    terms = np.prod(g.shape(x.dims)) / np.prod(g.shape(rows))
    return g.apply("arith.divf", g.reduce("arith.addf", x, rows), terms)


def rms_norm(dims="rk", element="f16", weighted=True, **graph):
    g = Graph(**graph)
    x = g.cast(g.input(dims, element), "f32")
    squares = mean(g, g.apply("arith.mulf", x, x), dims[:-1])
    y = g.cast(g.apply("arith.mulf", x, rsqrt(g, g.apply("arith.addf", squares, 1e-5))), element)
    return g.returning(g.apply("arith.mulf", y, g.input("k", element)) if weighted else y)


def normalize(g, x, rows):
    """As torch-mlir writes it: the variance in f64, about a mean of its own."""
    wide, single = g.cast(x, "f64"), g.cast(x, "f32")
    centred = g.apply("arith.subf", wide, mean(g, wide, rows), dims=x.dims)
    variance = g.cast(mean(g, g.apply("arith.mulf", centred, centred), rows), "f32")
    scale = rsqrt(g, g.apply("arith.addf", variance, 1e-5))
    centred = g.apply("arith.subf", single, mean(g, single, rows), dims=x.dims)
    return g.cast(g.apply("arith.mulf", centred, scale, dims=x.dims), x.element)


def layer_norm(dims="rk", rows="r", element="f16", residual=False, **graph):
    g = Graph(**graph)
    x = g.input(dims, element)
    if residual:
        x = g.apply("arith.addf", x, g.input(dims, element))
    y = normalize(g, x, rows)
    return g.returning(y, x) if residual else g.returning(y)


def channel_norm(**graph):
    """The channels are moved last to be normalized, as in ConvNeXt."""
    g = Graph(**graph)
    x = g.apply("arith.mulf", g.input("kr", "f32"), 2.0, dims="rk")
    centred = g.apply("arith.subf", x, mean(g, x, "r"))
    scale = rsqrt(g, mean(g, g.apply("arith.mulf", centred, centred), "r"))
    return g.returning(g.apply("arith.mulf", centred, scale))


def group_sums():
    """A GroupNorm's first steps: widen, merge the pixels, split the channels, and sum."""
    g = Graph(c=12, h=5, w=8, p=40, g=3, m=4)
    x = g.reshape(g.cast(g.input("chw", "f16"), "f32"), "c", "hw", dims="cp")
    return g.returning(mean(g, g.reshape(x, "gm", "p", dims="gmp"), "g"))


def softmax(dims="rk", element="f16", **graph):
    g = Graph(**graph)
    weights = g.softmax(g.cast(g.input(dims, element), "f32"), "k")
    return g.returning(g.cast(weights, element))


def reduction(op, dims, kept, element="f32", start=0, **graph):
    g = Graph(**graph)
    x = g.input(dims, element)
    return g.returning(g.reduce(op, x, kept, start))


def any_set(**graph):
    g = Graph(**graph)
    x = g.input("rk", "i1", g.rng.random(g.shape("rk")) < 0.5 / g.sizes["k"])
    body = ["%y = arith.ori %x0, %x1 : i1"]
    return g.returning(g.generic([x], g.fill("r", "i1"), body, x.array.any(1)))


def gemv(matrix="rk", element="f16", **graph):
    g = Graph(**graph)
    sums = g.contract(g.input(matrix, element), g.input("k", element), "r")
    return g.returning(g.cast(g.apply("arith.mulf", sums, 1 / 32), element))


def transpose(before, after, element="f16", **graph):
    g = Graph(**graph)
    return g.returning(g.arrange(g.input(before, element), after))


def several(g, inputs, starts, body, arrays):
    """A reduction with an output for each of `starts`. `body` defines %y0, %y1 and so on."""
    operands, loops = [*inputs, *starts], inputs[0].dims
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(x.dims)})>" for x in operands)
    kinds = ", ".join('"parallel"' if d in starts[0].dims else '"reduction"' for d in loops)
    results = [g.value(x.dims, x.element, array) for x, array in zip(starts, arrays, strict=True)]
    g.lines.append(f"""{", ".join(x.name for x in results)} = linalg.generic {{
    indexing_maps = [{maps}], iterator_types = [{kinds}]}}
    {ins(*inputs)} {ins(*starts).replace("ins", "outs")} {{
  ^bb0({", ".join(f"%x{i}: {x.element}" for i, x in enumerate(operands))}):
    {(chr(10) + "    ").join(body)}
    linalg.yield {", ".join(f"%y{i}" for i in range(len(starts)))}
        : {", ".join(x.element for x in starts)}
  }} -> ({", ".join(x.type for x in starts)})""")
    return g.returning(*results)


def argmax(dims="rk", predicate="ogt", nans=False, **graph):
    """Few values, so that there are many ties. With ogt the first wins, and with oge the last."""
    g = Graph(**graph)
    array = g.rng.integers(-9, 9, g.shape(dims)).astype("f4")
    if nans:
        array[g.rng.random(array.shape) < 0.3] = np.nan
    axis, rows = dims.index("k"), dims.replace("k", "")
    body = [
        f"%at = linalg.index {axis} : index",
        "%index = arith.index_cast %at : index to i64",
        f"%wins = arith.cmpf {predicate}, %x0, %x1 : f32",
        "%y0 = arith.select %wins, %x0, %x1 : f32",
        "%y1 = arith.select %wins, %index, %x2 : i64",
    ]
    places = np.nanargmax(array, axis)
    if predicate == "oge":
        places = g.sizes["k"] - 1 - np.nanargmax(np.flip(array, axis), axis)
    inputs = [g.input(dims, "f32", array)]
    starts = [g.fill(rows, "f32", -np.inf), g.fill(rows, "i64")]
    return several(g, inputs, starts, body, [np.nanmax(array, axis), places])


def torch_argmax(values, **graph):
    """It takes the maximum apart from the comparison, so a NaN stays and ends the search."""
    g = Graph(**graph)
    array = g.rng.choice(values, g.shape("rk")).astype("f4")
    body = [
        "%at = linalg.index 1 : index",
        "%index = arith.index_cast %at : index to i64",
        "%y0 = arith.maximumf %x0, %x1 : f32",
        "%wins = arith.cmpf ogt, %x0, %x1 : f32",
        "%y1 = arith.select %wins, %index, %x2 : i64",
    ]
    seen = np.where(np.isnan(array).cumsum(1), -np.inf, array)
    inputs, starts = (
        [g.input("rk", "f32", array)],
        [g.fill("r", "f32", -np.inf), g.fill("r", "i64")],
    )
    return several(g, inputs, starts, body, [array.max(1), seen.argmax(1)])


def log_sum_exp(**graph):
    g = Graph(**graph)
    x = g.input("rk", "f64")
    body = ["%a = math.exp %x0 : f64", "%b = math.exp %x1 : f64", "%c = arith.addf %a, %b : f64"]
    array = np.logaddexp.reduce(x.array, 1, initial=0)
    return several(g, [x], [g.fill("r", "f64")], [*body, "%y0 = math.log %c : f64"], [array])


def mean_beside_max(**graph):
    g = Graph(u=1, **graph)
    x = g.input("rk", "f32")
    parts = [mean(g, x, "r"), g.reduce("arith.maximumf", x, "r", -np.inf)]
    return g.returning(concat(g, *(g.reshape(p, "ru", dims="ru") for p in parts), "rt"))


def welford(**graph):
    """Merges (count, mean, squared deviations), which have no identity that one could look up."""
    g = Graph(**graph)
    array = g.rng.standard_normal(g.shape("rk")) + 3
    inputs = [g.input("rk", "f64", x) for x in (1, array, 0)]
    body = [
        "%y0 = arith.addf %x3, %x0 : f64",
        "%share = arith.divf %x0, %y0 : f64",
        "%gap = arith.subf %x1, %x4 : f64",
        "%shift = arith.mulf %gap, %share : f64",
        "%y1 = arith.addf %x4, %shift : f64",
        "%square = arith.mulf %gap, %shift : f64",
        "%between = arith.mulf %square, %x3 : f64",
        "%within = arith.addf %x5, %x2 : f64",
        "%y2 = arith.addf %within, %between : f64",
    ]
    k = g.sizes["k"]
    starts = [g.fill("r", "f64") for _ in range(3)]
    return several(g, inputs, starts, body, [k, array.mean(1), array.var(1) * k])


def in_order(element, first, second, numbers, **graph):
    """first(total, a), and then second(that, x); or with no `a`, second(first(total, x), b)."""
    g = Graph(**graph)
    x, (a, b) = g.input("rk", element), numbers
    inner = "%x0" if a is None else g.constant(a, element)
    outer = "%x0" if b is None else g.constant(b, element)
    body = [f"%t = arith.{first} %x1, {inner} : {element}"]
    body.append(f"%y0 = arith.{second} %t, {outer} : {element}")
    return several(g, [x], [g.fill("r", element)], body, [0])


def cumsum(dims="rk", element="i32", **graph):
    g = Graph(**graph)
    x, axis = g.input(dims, element), dims.index("k")
    add = "arith.addf" if "f" in element else "arith.addi"
    body = [
        f"%y0 = {add} %x1, %x0 : {element}",
        f"%y1 = arith.bitcast %y0 : {element} to {element}",
    ]
    starts = [g.fill(dims.replace("k", ""), element), g.empty(dims, element)]
    return several(g, [x], starts, body, [x.array.sum(axis), x.array.cumsum(axis)])


def look_up(g, table, ids):
    body = [
        "%row = arith.index_cast %x0 : i64 to index",
        "%column = linalg.index 1 : index",
        f"%y = tensor.extract {table.name}[%row, %column] : {table.type}",
    ]
    return g.generic([ids], g.empty("rk", table.element), body, table.array[ids.array])


def embedding_norm(**graph):
    g = Graph(v=50, **graph)
    rows = look_up(g, g.input("vk"), g.input("r", "i64", g.rng.integers(0, 50, g.sizes["r"])))
    return g.returning(normalize(g, rows, "r"))


def concat(g, first, second, dims):
    axis = next(i for i, d in enumerate(dims) if d != first.dims[i])
    array = np.concatenate([first.array, second.array], axis)
    g.sizes[dims[axis]] = array.shape[axis]
    both = g.value(dims, first.element, array)
    g.lines.append(
        f"{both.name} = tensor.concat dim({axis}) {first.name}, {second.name}"
        f" : ({first.type}, {second.type}) -> {both.type}"
    )
    return both


def rotary(**graph):
    g = Graph(**graph)
    r, g.sizes["h"] = g.sizes["r"], g.sizes["k"] // 2
    x, h = g.input("rk"), g.sizes["h"]
    halves = [g.value("rh", "f16", x.array[:, start : start + h]) for start in (0, h)]
    for start, half in zip((0, h), halves, strict=True):
        g.lines.append(
            f"{half.name} = tensor.extract_slice {x.name}[0, {start}] [{r}, {h}] [1, 1]"
            f" : {x.type} to {half.type}"
        )
    turned = concat(g, g.apply("arith.mulf", halves[1], -1), halves[0], "rk")
    terms = [g.apply("arith.mulf", part, g.input("k")) for part in (x, turned)]
    return g.returning(g.apply("arith.addf", *terms))
