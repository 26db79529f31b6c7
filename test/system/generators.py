"""Random small kernels for each of the four ops that upstream also has.

Every kernel is right as it stands. Some are built so that the op must take them, and the others
plant something that may stand in its way. Each function returns the payload, the op's line, and
whether it must be rewritten.
"""

from math import prod

from launches import SHARED, launch

BYTES = {"i8": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4, "f64": 8}


def memref(shape, element, *more):
    return f"memref<{'x'.join(map(str, [*shape, element]))}{''.join(f', {m}' for m in more)}>"


def strided(strides, offset="?"):
    return f"strided<[{', '.join(map(str, strides))}], offset: {offset}>"


def number(element, value):
    return f"arith.constant {float(value) if 'f' in element else value} : {element}"


def index(name, expression, **operands):
    inputs = ", ".join(f"%{value}" for value in operands.values())
    return f"%{name} = affine.apply affine_map<({', '.join(operands)}) -> ({expression})>({inputs})"


def async_copies(rng):
    """Each thread fills its row of a tile in several pieces, and then reads a peer's."""
    element = rng.choice(list(BYTES))
    is_clean = rng.random() < 0.4
    width = rng.choice([4, 8, 16, 32]) // BYTES[element] or 1
    if not is_clean:
        width = rng.choice([width, 1, 3, 6])
    pieces, rows = rng.randint(1, 3), rng.choice([1, 1, 2])
    slack = [0 if is_clean else rng.choice([0, 0, 1, 2, 4]) for _ in range(3)]
    length = pieces * width
    source = memref([32 * rows, length + slack[0] + slack[2]], element)
    tile = memref([32 * rows, length + slack[1]], element, SHARED)
    out = memref([32 * rows, length], element)
    shape = f"{rows}x" * (rows > 1)
    vector, mask = f"vector<{shape}{width}x{element}>", f"vector<{shape}{width}xi1>"
    lines = [index("row", f"t * {rows}", t="tx"), index("peer", f"(31 - t) * {rows}", t="tx")]
    lines += [f"%zero = {number(element, 0)}", f"%seven = {number(element, 7)}"]
    lines += [f"%sevens = vector.broadcast %seven : {element} to {vector}"]
    loads, stores = [], []
    for piece in range(pieces):
        lines += [f"%to{piece} = arith.constant {piece * width} : index"]
        lines += [f"%from{piece} = arith.constant {piece * width + slack[2]} : index"]
        place, value = f"%in[%row, %from{piece}]", f"%v{piece}"
        padding = "%zero" if is_clean else rng.choice(["%zero", "%zero", "%seven"])
        in_bounds = f"{{in_bounds = [{'true, ' * (rows > 1)}true]}}"
        form = rng.choice(["load", "read", "masked", "edge"])
        if form == "load":
            load = f"{value} = vector.load {place} : {source}, {vector}"
        elif form == "read":
            load = f"{value} = vector.transfer_read {place}, {padding} {in_bounds}"
        elif form == "masked":
            sizes = f"%n{piece}, " * (rows > 1) + f"%n{piece}"
            load = f"""{index(f"n{piece}", f"t mod {width + 5} - 2", t="tx")}
            %m{piece} = vector.create_mask {sizes} : {mask}
            {value} = vector.transfer_read {place}, {padding}, %m{piece} {in_bounds}"""
        else:
            load = f"""{index(f"r{piece}", f"t + {rows - 1}", t="row")}
            {index(f"k{piece}", f"(t mod {pieces + 2}) * {width}", t="tx")}
            {value} = vector.transfer_read %in[%r{piece}, %k{piece}], {padding}"""
        loads.append(load + f" : {source}, {vector}" * (form != "load"))
        stores.append(f"vector.store {value}, %tile[%row, %to{piece}] : {tile}, {vector}")
    order = (
        loads + stores
        if rng.random() < 0.5
        else [x for p in zip(loads, stores, strict=True) for x in p]
    )
    # With no read of a neighbour's row, a thread may write its own.
    owns_source = not any("%r" in load.replace("%row", "") for load in loads)
    obstacles = [f"vector.store %sevens, %tile[%row, %c0] : {tile}, {vector}", "gpu.barrier"]
    obstacles += [f"vector.store %sevens, %in[%row, %from0] : {source}, {vector}"] * owns_source * 2
    for _ in range(0 if is_clean else rng.randint(0, 2)):
        order.insert(rng.randint(0, len(order)), rng.choice(obstacles))
    body = "\n".join(order)
    if rng.random() < 0.3:
        body = f"scf.for %i = %c0 to %c2 step %c1 {{\n{body}\ngpu.barrier\n}}"
    whole = f"vector<{shape}{length}x{element}>"
    lines += [body, "gpu.barrier", f"%got = vector.load %tile[%peer, %c0] : {tile}, {whole}"]
    lines += [f"vector.store %got, %out[%row, %c0] : {out}, {whole}"]
    workgroup = f"%odd : memref<3xi8, {SHARED}>, %tile : {tile}"
    if rng.random() < 0.3:
        lines.insert(0, f"%tile = memref.alloc() : {tile}")
        workgroup = ""
    payload = launch(f"%in: {source}, %out: {out}", "\n".join(lines), workgroup=workgroup)
    return payload, None, is_clean


def copy_into_ring(rng, name, ring, source, style):
    """Fills the two halves of a thread's row of slot %slot."""

    def half(column, suffix):
        to, at = f"%ring{name}[%slot, %tx, {column}]", f"%in{name}[%i, %tx, {column}]"
        if style == "async":
            return f"%t{name}{suffix} = nvgpu.device_async_copy {at}, {to}, 4 : {source} to {ring}"
        return f"""%v{name}{suffix} = vector.load {at} : {source}, vector<4xf32>
        vector.store %v{name}{suffix}, {to} : {ring}, vector<4xf32>"""

    def wait(*suffixes):
        tokens = ", ".join(f"%t{name}{suffix}" for suffix in suffixes)
        return (
            (style == "async")
            * f"""
        %g{name}{suffixes[0]} = nvgpu.device_async_create_group {tokens}
        nvgpu.device_async_wait %g{name}{suffixes[0]}"""
        )

    forms = [
        f"{half('%c0', 'a')}\n{half('%c4', 'b')}{wait('a', 'b')}",
        f"{half('%c0', 'a')}{wait('a')}\n{half('%c4', 'b')}{wait('b')}",
        f"scf.for %j = %c0 to %c8 step %c4 {{\n{half('%j', 'a')}{wait('a')}\n}}",
        f"""scf.if %is_low {{\n{half("%c0", "a")}{wait("a")}\n{half("%c4", "b")}{wait("b")}
        }} else {{\n{half("%c4", "c")}\n{half("%c0", "d")}{wait("c", "d")}\n}}""",
    ]
    return rng.choice(forms)


def pipelines(rng):
    """Tiles stream through rings into a sum whose order matters."""
    is_clean = rng.random() < 0.5
    depth, slots, trips = rng.randint(1, 3), rng.randint(1, 5), rng.choice([0, 1, 2, 3, 5, 9])
    first, stride = rng.randint(0, 3), rng.randint(1, 3)
    end = first + trips * stride - rng.randrange(stride) * bool(trips)
    source = memref([first + (trips + 1) * stride, 32, 8], "f32")
    ring, out = memref([slots, 32, 8], "f32", SHARED), memref([32, 8], "f32")
    names = "AB"[: rng.randint(1, 2)]

    # verify gives an index argument the value 1.
    def bound(name, value):
        return index(name, f"d * {value}", d=rng.choice(["c1", "c1", "one"]))

    lines = [bound("first", first), bound("end", end), bound("stride", stride)]
    lines += [index("peer", "31 - t", t="tx"), f"%slots = arith.constant {slots} : index"]
    lines += ["%is_low = arith.cmpi ult, %tx, %c8 : index"]
    lines += ["%half = arith.constant dense<0.5> : vector<8xf32>"]
    obstacle = None if is_clean else rng.choice(["stale", "early", "source", "after", "update"])
    if obstacle in ("stale", "early", "after"):
        fills = (
            f"vector.store %half, %ring{n}[%s, %tx, %c0] : {ring}, vector<8xf32>" for n in names
        )
        lines += ["scf.for %s = %c0 to %slots step %c1 {", *fills, "}", "gpu.barrier"]
    slot = rng.choice(
        [
            "%slot = arith.remui %i, %slots : index",
            index("slot", f"((i - {first}) floordiv {stride}) mod {slots}", i="i"),
            "%slot = arith.addi %count, %c0 : index",
        ]
    )
    copies = "\n".join(
        copy_into_ring(rng, name, ring, source, rng.choice(["async", "async", "plain"]))
        for name in names
    )
    if obstacle == "stale":
        copies = f"""{index("odd", "i mod 3", i="i")}
        %skips = arith.cmpi ne, %odd, %c1 : index\nscf.if %skips {{\n{copies}\n}}"""
    reads = ["%sum0 = arith.mulf %acc, %half : vector<8xf32>"]
    for n, name in enumerate(names):
        reads += [f"%x{n} = vector.load %ring{name}[%slot, %peer, %c0] : {ring}, vector<8xf32>"]
        reads += [f"%sum{n + 1} = arith.addf %sum{n}, %x{n} : vector<8xf32>"]
    total, reads = f"%sum{len(names)}", "\n".join(reads)
    body = rng.choice(
        [
            ["gpu.barrier", copies, "gpu.barrier", reads],
            [copies, "gpu.barrier", reads, "gpu.barrier"],
        ]
    )
    if obstacle == "early":
        body = [reads, "gpu.barrier", copies, "gpu.barrier"]
    elif obstacle == "source":
        body += [index("ahead", f"i + {rng.choice([0, stride])}", i="i")]
        body += [f"vector.store {total}, %inA[%ahead, %tx, %c0] : {source}, vector<8xf32>"]
    elif obstacle == "update":
        body += [f"vector.store {total}, %ringA[%slot, %peer, %c0] : {ring}, vector<8xf32>"]
        body += ["gpu.barrier"]
    loop = f"""%r:2 = scf.for %i = %first to %end step %stride
        iter_args(%acc = %half, %count = %c0) -> (vector<8xf32>, index) {{
      {slot}
      {chr(10).join(body)}
      {index("next", f"(n + 1) mod {slots}", n="count")}
      scf.yield {total}, %next : vector<8xf32>, index
    }}
    vector.store %r#0, %out[%tx, %c0] : {out}, vector<8xf32>"""
    lines += [f"scf.for %pass = %c0 to %c2 step %c1 {{\n{loop}\n}}" if rng.random() < 0.3 else loop]
    if obstacle == "after":
        lines += [
            "gpu.barrier",
            f"%left = vector.load %ringA[%c0, %tx, %c0] : {ring}, vector<8xf32>",
        ]
        lines += [f"vector.store %left, %out[%tx, %c0] : {out}, vector<8xf32>"]
    arguments = "".join(f"%in{name}: {source}, " for name in names) + f"%out: {out}, %one: index"
    workgroup = ", ".join(f"%ring{name} : {ring}" for name in names)
    line = f"%t {{depth = {depth}{rng.choice(['', ', peel_epilogue'])}}} : (!op) -> !op"
    return launch(arguments, "\n".join(lines), workgroup=workgroup), line, is_clean


def products(rng):
    """A product of windows, by the block or by each of its warps."""
    inputs, acc, unit = rng.choice(
        [
            ("f16", "f32", 8),
            ("f16", "f16", 8),
            ("bf16", "f32", 8),
            ("i8", "i32", 16),
            ("f64", "f64", 4),
        ]
    )
    is_clean = rng.random() < 0.6
    sizes = {"m": 16 * rng.randint(1, 3), "n": 8 * rng.randint(1, 3), "k": unit * rng.randint(1, 4)}
    threads = rng.choice(["32, 1, 1", "8, 4, 1", "4, 4, 4", "96, 1, 1", "32, 2, 1", "2, 3, 8"])
    warps = prod(map(int, threads.split(", "))) // 32
    per_warp = threads in ("96, 1, 1", "32, 2, 1") and rng.random() < 0.6
    obstacle = None if is_clean else rng.choice(["ragged", "one thread", "few threads"])
    if obstacle == "ragged":
        sizes[rng.choice("mnk")] += rng.choice([1, 4])
    elif obstacle == "few threads":
        threads, per_warp = "16, 1, 1", False
    lines = [index("warp", "t floordiv 32 + y" if per_warp else "0", t="tx", y="ty")]
    arguments, types, maps = [], [], []
    for name, dims, element in (("a", "mk", inputs), ("b", "kn", inputs), ("c", "mn", acc)):
        dims = rng.choice([dims, dims[::-1]])
        shape, steps = [sizes[d] for d in dims], [rng.randint(1, 2), rng.randint(1, 2)]
        outer = [warps, *(size * step + 1 for size, step in zip(shape, steps, strict=True))]
        types.append(memref(shape, element, strided([outer[2] * steps[0], steps[1]])))
        arguments.append(f"%{name}: {memref(outer, element)}")
        lines += [
            f"%w{name} = memref.subview %{name}[%warp, 1, %c1] {[1, *shape]} {[1, *steps]}"
            f" : {memref(outer, element)} to {types[-1]}"
        ]
        maps.append(f"affine_map<(m, n, k) -> ({', '.join(dims)})>")
    product = f"""linalg.matmul indexing_maps = [{", ".join(maps)}]
        ins(%wa, %wb : {types[0]}, {types[1]}) outs(%wc : {types[2]})"""
    if obstacle == "one thread":
        lines += [index("id", "x + y + z", x="tx", y="ty", z="tz")]
        product = f"%first = arith.cmpi eq, %id, %c0 : index\nscf.if %first {{\n{product}\n}}"
    elif acc != "f16" and rng.random() < 0.3:
        product = f"scf.for %i = %c0 to %c2 step %c1 {{\n{product}\n}}"
    return launch(", ".join(arguments), "\n".join([*lines, product]), threads), None, is_clean


def tensor_copies(rng):
    """Blocks copy windows of a tensor in, change them, and copy them out."""
    element, rank = rng.choice(list(BYTES)), rng.randint(1, 4)
    is_clean, unit = rng.random() < 0.5, 16 // BYTES[element]

    def fuzz():
        return 0 if is_clean else rng.choice([0, 0, 0, 1, 2])

    shape = [rng.randint(1, 4) for _ in range(rank - 1)] + [unit * rng.choice([1, 2, 8]) + fuzz()]
    if rank == 2 and rng.random() < 0.3:
        shape = [rng.choice([264, 320]), unit]
    blocks, trips = rng.randint(1, 2), rng.randint(1, 3)
    gap = unit * rng.randint(0, 1) + fuzz()
    outer = [trips, *(size + 1 for size in shape[:-1]), blocks * shape[-1] + gap]
    strides = [prod(outer[dim + 1 :]) for dim in range(1, rank + 1)]
    tensor, window = memref(outer, element), memref(shape, element, strided(strides))
    tile, flat = memref(shape, element, SHARED), memref([prod(shape)], element, SHARED)
    origin = f"[%i, {'1, ' * (rank - 1)}%column] {[1, *shape]} {[1] * (rank + 1)}"

    def copy(a, b, type_a, type_b):
        if rng.random() < 0.5:
            return f"memref.copy {a}, {b} : {type_a} to {type_b}"
        return f"linalg.copy ins({a} : {type_a}) outs({b} : {type_b})"

    merge = f"collapse_shape %tile [{list(range(rank))}] : {tile} into {flat}"
    change = f"""%flat = memref.{merge if rank > 1 else f"cast %tile : {tile} to {flat}"}
      %size = arith.constant {prod(shape)} : index
      {index("id", "x + 8 * y", x="tx", y="ty")}
      scf.for %e = %id to %size step %c32 {{
        %v = memref.load %flat[%e] : {flat}
        %w = arith.add{"f" if "f" in element else "i"} %v, %v : {element}
        memref.store %w, %flat[%e] : {flat}
      }}"""
    steps = [copy("%from", "%tile", window, tile)] * rng.randint(1, 2) + [change] * rng.randint(
        0, 1
    )
    steps += [copy("%tile", rng.choice(["%to", "%from"]), tile, window)]
    steps += [
        copy("%from", "%tile", window, tile),
        copy("%tile", "%to", tile, window),
    ] * rng.randint(0, 1)
    body = f"""{index("column", f"b * {shape[-1]} + {gap}", b="bx")}
    scf.for %i = %c0 to %trips step %c1 {{
      %from = memref.subview %in{origin} : {tensor} to {window}
      %to = memref.subview %out{origin} : {tensor} to {window}
      {chr(10).join(steps)}
    }}"""
    workgroup = f"%odd : memref<3xi8, {SHARED}>, %tile : {tile}"
    host = f"%trips = arith.constant {trips} : index"
    arguments = f"%in: {tensor}, %out: {tensor}"
    return launch(arguments, body, "8, 4, 1", workgroup, blocks, host), None, is_clean


GENERATORS = {
    "create_async_groups": async_copies,
    "pipeline_shared_memory_copies": pipelines,
    "rewrite_matmul_as_mma_sync": products,
    "rewrite_copy_as_tma": tensor_copies,
}
