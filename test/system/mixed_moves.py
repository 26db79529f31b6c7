"""The steps of mixed_graphs.py that move elements, or make them, with hardly any arithmetic."""

import numpy as np
from mixed_builder import Size, ins, listed, loops, names, need, put, types


def transpose(g, x):
    need(x.rank > 1)
    return g.transpose(x, g.rng.sample(range(x.rank), x.rank))


def broadcast(g, x):
    axis = g.rng.randint(0, x.rank)
    added = g.pick(Size(g.size(9).n), *x.sizes)
    return g.broadcast(x, [*x.sizes[:axis], added, *x.sizes[axis:]], [axis])


def collapse(g, x):
    need(x.rank > 1)
    first = g.rng.randrange(x.rank - 1)
    return g.collapse(x, first, g.rng.randint(first + 2, x.rank))


def split(g, size):
    factor = g.pick(1, *(n for n in range(2, 17) if size.n % n == 0))
    return g.rng.sample([Size(factor), g.derive("divui", size, factor)], 2)


def expand(g, x):
    if not x.rank:
        return g.expand(x, 0, [Size(1), Size(1)])
    axis = g.axis(x)
    return g.expand(x, axis, split(g, x.sizes[axis]))


def regroup(g, x):
    """Merges two axes and splits them the other way round; both may be dynamic."""
    need(x.rank > 1)
    axis = g.rng.randrange(x.rank - 1)
    return g.expand(g.collapse(x, axis, axis + 2), axis, x.sizes[axis : axis + 2][::-1])


def reshape(g, x):
    axis, sizes = g.axis(x), x.sizes
    sizes = g.pick(
        g.rng.sample(sizes, x.rank),
        put(sizes, axis, *split(g, sizes[axis])),
        [*sizes[:axis], g.product(sizes[axis:])],
    )
    words = listed(g.scalar(f"arith.index_cast {g.index(s)} : index to i64") for s in sizes)
    kind = f"tensor<{len(sizes)}xi64>"
    shape = g.scalar(f"tensor.from_elements {words} : {kind}")
    return g.reshaped(f"tensor.reshape {x.name}({shape}) : ({x.type}, {kind}) ->", x, sizes)


def forget_size(g, x):
    axis = g.axis(x)
    need(not x.dynamic[axis])
    sizes = put(x.sizes, axis, Size(x.sizes[axis].n, "free"))
    return g.reshaped(f"tensor.cast {x.name} : {x.type} to", x, sizes)


def draw_window(g, x):
    """Offsets, sizes and strides, and perhaps an axis of size 1 to drop."""
    need(x.rank and x.array.size)
    parts = []
    for size in x.sizes:
        stride = g.pick(1, 1, 2, 3)
        n = g.pick(1, *[g.rng.randint(1, (size.n - 1) // stride + 1)] * 2)
        slack = size.n - (n - 1) * stride - 1
        match g.pick("whole", "whole", "fixed", "fixed", "read", "last", "rest"):
            case "whole":
                parts.append((Size(0), size, 1))
            case "fixed":
                parts.append((Size(g.rng.randint(0, slack)), Size(n), stride))
            case "read":
                parts.append((g.position(slack), Size(n), stride))
            case "last":
                parts.append((g.derive("subi", size, n), Size(n), 1))
            case "rest":
                parts.append((Size(n - 1), g.derive("subi", size, n - 1), 1))
    offsets, sizes, strides = map(list, zip(*parts, strict=True))
    return offsets, sizes, strides, g.pick(None, *(i for i, s in enumerate(sizes) if s == Size(1)))


def extract_slice(g, x):
    return g.slice(x, *draw_window(g, x))


def insert_slice(g, x):
    """Overwrites a part of x, with new data or with what another value has there."""
    *window, dropped = draw_window(g, x)
    sizes = window[1] if dropped is None else put(window[1], dropped)
    part = g.weights(sizes, x.element) if g.chance() else g.slice(g.partner(x), *window, dropped)
    return g.insert(part, x, *window)


def shift(g, x):
    """Copies a part of x over itself, which races if done in place."""
    axis = g.axis(x)
    need(x.array.size and x.sizes[axis].n > 1)
    sizes = put(x.sizes, axis, g.derive("subi", x.sizes[axis], 1))
    source, target = g.rng.sample([put([Size(0)] * x.rank, axis, Size(n)) for n in (0, 1)], 2)
    return g.insert(g.slice(x, source, sizes), x, target, sizes)


def update_cache(g, x):
    axis, spare = g.axis(x), g.rng.randint(0, 20)
    need(x.array.size)
    cache = g.input(put(x.sizes, axis, g.derive("addi", x.sizes[axis], spare)), x.element)
    return g.insert(x, cache, put([Size(0)] * x.rank, axis, g.position(spare)), x.sizes)


def concat(g, x):
    axis, parts = g.axis(x), [x]
    for _ in range(g.pick(1, 1, 2)):
        size = g.size(20)
        size.n *= g.chance(0.7)
        is_new = g.chance(0.7)
        parts.append(g.weights(put(x.sizes, axis, size), x.element) if is_new else g.partner(x))
    g.rng.shuffle(parts)
    array = np.concatenate([p.array for p in parts], axis)
    total = Size(array.shape[axis], "free" if any(p.dynamic[axis] for p in parts) else None)
    text = f"tensor.concat dim({axis}) {names(parts)} : ({types(parts)}) ->"
    return g.op(text, put(x.sizes, axis, total), x.element, array, max(p.error for p in parts))


def pad(g, x):
    need(x.rank)
    return g.pad(x, *([g.pick(0, 0, 1, 3) for _ in x.sizes] for _ in range(2)))


def read_at(x, place):
    return f"%y = tensor.extract {x.name}[{listed(place)}] : {x.type}"


def own_place(rank):
    return [f"%d{i} = linalg.index {i} : index" for i in range(rank)]


def reverse(g, x):
    axis, dims = g.axis(x), loops(x.rank)
    size, out, array = x.sizes[axis], g.empty(x.sizes, x.element), np.flip(x.array, axis)
    if size.n and not size.source and g.chance(0.7):
        indices = [put(dims, axis, f"{size.n - 1} - d{axis}"), dims]
        return g.generic([x], out, [], array, x.error, indices)
    body = [
        *own_place(x.rank),
        f"%back = arith.subi {g.index(g.derive('subi', size, 1))}, %d{axis} : index",
        read_at(x, put([f"%{d}" for d in dims], axis, "%back")),
    ]
    return g.generic([], out, body, array, x.error)


def stride(g, x):
    axis, dims, step, start = g.axis(x), loops(x.rank), g.pick(2, 3), g.pick(0, 0, 1)
    need(x.sizes[axis].n > start)
    size = g.derive("divui", g.derive("addi", x.sizes[axis], step - 1 - start), step)
    array = x.array.take(range(start, x.sizes[axis].n, step), axis)
    indices = [put(dims, axis, f"d{axis} * {step} + {start}"), dims]
    return g.generic([x], g.empty(put(x.sizes, axis, size), x.element), [], array, x.error, indices)


def look_up(g, x):
    """x is the table, or, if it can be, the indices into a new one."""
    if x.element in ("i32", "i64") and x.array.size and 0 <= x.array.min() <= x.array.max() < 70:
        at, axis = x, 0
        x = g.weights([Size(int(at.array.max()) + 1), g.size(20)], g.pick("f16", "f32"))
    else:
        axis, count = g.axis(x), g.size(20)
        need(x.sizes[axis].n)
        at = g.input([count], g.pick("i32", "i64"), g.data.integers(0, x.sizes[axis].n, count.n))
    out = g.empty(put(x.sizes, axis, *at.sizes), x.element)
    dims, end = loops(out.rank), axis + at.rank
    place = [f"%{d}" for d in [*dims[:axis], "at", *dims[end:]]]
    body = [*own_place(out.rank), f"%at = arith.index_cast %x0 : {at.element} to index"]
    body.append(read_at(x, place))
    return g.generic([at], out, body, x.array.take(at.array, axis), x.error, [dims[axis:end], dims])


def draw_element(g, x):
    """A scalar read from x, and its value."""
    need(x.array.size)
    place = tuple(g.rng.randrange(n) for n in x.array.shape)
    return g.extract(x, place), x.array[place]


def splat(g, x):
    (name, number), sizes = draw_element(g, x), g.dynamic_sizes(x.sizes)
    return g.like(f"tensor.splat {name}{f'[{sizes}]' if sizes else ''} :", x, number, x.error)


def from_elements(g, x):
    shape = g.pick((), (1,), (3,), (2, 2))
    scalars, numbers = zip(*(draw_element(g, x) for _ in np.ndindex(shape)), strict=True)
    text, sizes = f"tensor.from_elements {listed(scalars)} :", [Size(n) for n in shape]
    return g.op(text, sizes, x.element, np.reshape(numbers, shape), x.error)


def insert(g, x):
    source = g.pick(x, g.partner(x))
    (name, number), array = draw_element(g, source), x.array.copy()
    place = [g.position(s.n - 1) if g.chance(0.2) else Size(g.rng.randrange(s.n)) for s in x.sizes]
    array[tuple(s.n for s in place)] = number
    text = f"tensor.insert {name} into {x.name}[{listed(map(g.index, place))}] :"
    return g.like(text, x, array, max(x.error, source.error))


def generate(g, x):
    """Keeps a triangle of x."""
    need(x.rank)
    place, grid = [f"%{d}" for d in loops(x.rank)], np.indices(x.array.shape)
    body = [
        read_at(x, place),
        f"%keep = arith.cmpi uge, %d0, {place[-1]} : index",
        f"%kept = arith.select %keep, %y, {g.number(0, x.element)} : {x.element}",
    ]
    region = g.region((f"{d}: index" for d in place), body, f"tensor.yield %kept : {x.element}")
    text = f"tensor.generate {g.dynamic_sizes(x.sizes)} {region} :"
    return g.like(text, x, np.where(grid[0] >= grid[-1], x.array, 0), x.error)


def pack(g, x):
    """Packs, and mostly unpacks again, perhaps after some work on the tiles."""
    need(x.rank and x.array.size and x.element != "i1")
    axes = g.rng.sample(range(x.rank), min(x.rank, g.pick(1, 2)))
    tiles, outer, array = [g.pick(2, 4, 8, 16) for _ in axes], x.sizes, x.array
    for axis, tile in zip(axes, tiles, strict=True):
        outer[axis] = g.derive("divui", g.derive("addi", outer[axis], tile - 1), tile)
        array = np.pad(array, put([(0, 0)] * array.ndim, axis, (0, -array.shape[axis] % tile)))
        array = np.moveaxis(array.reshape(put(array.shape, axis, -1, tile)), axis + 1, -1)
    order = g.rng.sample(range(x.rank), x.rank) if g.chance(0.3) else list(range(x.rank))
    layout = f"inner_dims_pos = {axes} inner_tiles = {tiles}"
    if order != sorted(order):
        layout = f"outer_dims_perm = {order} {layout}"
    padding = ""
    if array.size != x.array.size or any(x.dynamic):
        padding = f"padding_value({g.number(0, x.element)} : {x.element})"
    out = g.empty([*(outer[i] for i in order), *map(Size, tiles)], x.element)
    text = f"linalg.pack {x.name} {padding} {layout} into {out.name} : {x.type} ->"
    packed = g.like(text, out, array.transpose(*order, *range(x.rank, array.ndim)), x.error)
    if g.chance(0.3):
        return packed
    added = g.pick(0, 1, 1)
    if added:
        packed = g.with_number("arith.addf" if x.is_float else "arith.addi", packed, added)
    out = g.empty(x.sizes, x.element)
    text = f"linalg.unpack {packed.name} {layout} into {out.name} : {packed.type} ->"
    return g.like(text, out, x.wide + added, packed.error)


def scatter(g, x):
    """As torch-mlir writes index_copy and index_add: a row of indices for each element."""
    need(x.rank and x.array.size and x.element != "i1")
    adds, count = g.chance(), Size(min(g.size(40, 1).n, x.array.size))
    flat = g.data.choice(x.array.size, count.n, replace=adds)
    place = np.unravel_index(flat, x.array.shape)
    at = g.input([count, Size(x.rank)], g.pick("i32", "i64"), np.stack(place, 1))
    updates, array = g.weights([count], x.element), x.wide
    array[place] *= adds
    np.add.at(array, place, updates.wide)
    updates = g.expand(updates, 0, [count, *[Size(1)] * x.rank])
    body = [f"%y = arith.add{x.element[0]} %new, %old : {x.element}"] * adds
    end = f"tm_tensor.yield {'%y' if adds else '%new'} : {x.element}"
    text = (
        f"tm_tensor.scatter {{dimension_map = array<i64: {listed(range(x.rank))}>}}"
        f" unique_indices({str(not adds).lower()}) {ins(updates, at)} outs({x.name} : {x.type})"
        f" {g.region([f'%new: {x.element}', f'%old: {x.element}'], body, end)} ->"
    )
    # Sums in f16 would round at each update.
    need(not adds or x.element != "f16")
    return g.like(text, x, array, x.error)


MOVES = {
    transpose: 4,
    broadcast: 3,
    collapse: 3,
    expand: 3,
    regroup: 2,
    reshape: 3,
    forget_size: 1,
    extract_slice: 5,
    insert_slice: 3,
    shift: 1,
    update_cache: 2,
    concat: 3,
    pad: 2,
    reverse: 2,
    stride: 2,
    look_up: 3,
    splat: 1,
    from_elements: 1,
    insert: 1,
    generate: 1,
    pack: 2,
    scatter: 2,
}
