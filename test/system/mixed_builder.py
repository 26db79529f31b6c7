"""Writes a function on tensors, with each value in NumPy and how far a right program may be off.

Unlike graph.py, dimensions go by position, so that any op can follow any other. Data are multiples
of 1/8, which keeps most values exact, whatever the order of a sum.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from graph import FUNCTIONS, convert, get_width, ins, rounded, spell

MOST_ELEMENTS, MOST_RANK = 6000, 5
EPSILONS = {"f16": 2.0**-11, "f32": 2.0**-23}
AXES = [f"%c{i} = arith.constant {i} : index" for i in range(MOST_RANK)]


class Unfit(Exception):
    """The step does not apply to this value, or its result would be huge or ill-conditioned."""


def need(condition):
    if not condition:
        raise Unfit


def peak(array):
    return float(np.abs(np.asarray(array, "f8")).max(initial=0))


def sum_error(bound, *terms):
    """Of an f32 sum of products of `terms`, whose sizes add up to at most `bound`."""
    is_exact = bound < 2**11 and all((x.wide * 64 % 1 == 0).all() for x in terms)
    return 0 if is_exact or not terms[0].is_float else bound * EPSILONS["f32"]


def listed(items):
    return ", ".join(map(str, items))


def loops(rank):
    return [f"d{i}" for i in range(rank)]


def put(items, axis, *new):
    """`items`, with `new` in place of the one at `axis`."""
    return [*items[:axis], *new, *items[axis + 1 :]]


@dataclass
class Size:
    n: int
    # The op that gives a dynamic size.
    source: str | None = None


@dataclass(eq=False)
class Tensor:
    name: str
    element: str
    array: np.ndarray
    dynamic: list
    error: float = 0

    @property
    def type(self):
        sizes = zip(self.array.shape, self.dynamic, strict=True)
        return f"tensor<{''.join('?x' if d else f'{n}x' for n, d in sizes)}{self.element}>"

    @property
    def sizes(self):
        return [
            Size(n, f"tensor.dim {self.name}, %c{i} : {self.type}" if self.dynamic[i] else None)
            for i, n in enumerate(self.array.shape)
        ]

    @property
    def rank(self):
        return self.array.ndim

    @property
    def is_float(self):
        return "f" in self.element

    @property
    def wide(self):
        return self.array.astype("f8" if self.is_float else "i8")


def names(values):
    return listed(x.name for x in values)


def types(values):
    return listed(x.type for x in values)


def function(head, arguments, lines, results):
    signature = f"({listed(f'{x.name}: {x.type}' for x in arguments)}) -> ({types(results)})"
    body = [*AXES, *lines, f"return {names(results)} : {types(results)}"]
    return f"func.func {head}{signature} {{\n  " + "\n  ".join(body) + "\n}\n"


class Builder:
    def __init__(self, seed):
        self.rng, self.data = random.Random(seed), np.random.default_rng(seed)
        self.inputs, self.lines, self.callees, self.results = [], [], [], []
        # What later steps may read, and the names of the steps so far.
        self.values, self.steps = [], []
        self.count, self.dynamic_share = 0, self.pick(0, 0, 0, 0.3, 0.7)

    def __str__(self):
        main = function("@mixed", self.inputs, self.lines, self.results)
        return f"// {listed(self.steps)}\n{''.join(self.callees)}{main}"

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, share=0.5):
        return self.rng.random() < share

    def axis(self, x):
        need(x.rank)
        return self.rng.randrange(x.rank)

    def size(self, most=70, least=0):
        """For a new argument, which alone can bring in a dynamic size."""
        aligned = min(most, self.pick(4, 8, 16, 32, 64))
        n = self.rng.choices([0, 1, aligned, self.rng.randint(2, most)], [1, 4, 14, 21])[0]
        return Size(max(n, least), "free" if self.chance(self.dynamic_share) else None)

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def scalar(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def number(self, number, element):
        return self.scalar(f"arith.constant {spell(number, element)} : {element}")

    def index(self, size):
        return self.scalar(size.source) if size.source else self.number(size.n, "index")

    def mixed(self, sizes):
        """A list in which static sizes are literals."""
        return f"[{listed(self.index(s) if s.source else s.n for s in sizes)}]"

    def dynamic_sizes(self, sizes):
        return listed(self.index(s) for s in sizes if s.source)

    def derive(self, op, a, b):
        b = b if isinstance(b, Size) else Size(b)
        n = {"addi": a.n + b.n, "subi": a.n - b.n, "muli": a.n * b.n}.get(op)
        n = a.n // b.n if op == "divui" else n
        if not (a.source or b.source):
            return Size(n)
        return Size(n, f"arith.{op} {self.index(a)}, {self.index(b)} : index")

    def product(self, sizes):
        if len(sizes) == 1:
            return sizes[0]
        return self.derive("muli", self.product(sizes[:-1]), sizes[-1]) if sizes else Size(1)

    def tensor(self, sizes, element, array, error=0):
        shape = [s.n for s in sizes]
        need(len(shape) <= MOST_RANK and math.prod(max(n, 1) for n in shape) <= MOST_ELEMENTS)
        array = np.broadcast_to(array, shape)
        need(peak(array) < (1e4 if "f" in element else 2 ** (min(get_width(element), 24) - 1) + 1))
        kept = rounded(array, element)
        if "f" not in element:
            need((kept == array).all())
        elif error or (kept != array).any():
            error += EPSILONS[element] * peak(array)
            need(error <= 4e-3 * peak(array) or not array.size)
        return Tensor(self.name(), element, kept, [bool(s.source) for s in sizes], error)

    def op(self, text, sizes, element, array, error=0):
        """`text` goes up to the result's type."""
        value = self.tensor(sizes, element, array, error)
        self.lines.append(f"{value.name} = {text} {value.type}")
        return value

    def like(self, text, x, array, error=0):
        return self.op(text, x.sizes, x.element, array, error)

    def random(self, sizes, element):
        shape = [s.n for s in sizes]
        need(math.prod(shape) <= MOST_ELEMENTS)
        if element == "i1":
            return self.data.random(shape) < 0.5
        return self.data.integers(-8, 8, shape) / (8 if "f" in element else 1)

    def input(self, sizes, element, array=None):
        value = self.tensor(sizes, element, self.random(sizes, element) if array is None else array)
        self.inputs.append(value)
        return value

    def constant(self, sizes, element):
        need(all(s.n and not s.source for s in sizes))
        array = rounded(self.random(sizes, element), element)
        if self.chance(0.15):
            array = np.asarray(array.flat[0])
        text = str(array.tolist()).lower()
        return self.op(f"arith.constant dense<{text}> :", sizes, element, array)

    def weights(self, sizes, element):
        if all(s.n and not s.source for s in sizes) and self.chance(0.2):
            return self.constant(sizes, element)
        return self.input(sizes, element)

    def partner(self, x):
        """Another value of x's type; an earlier one if possible, so that paths meet again."""
        alike = [y for y in self.values if (y.type, y.array.shape) == (x.type, x.array.shape)]
        alike = [y for y in alike if y is not x or self.chance(0.2)]
        return self.pick(*alike) if alike and self.chance(0.8) else self.weights(x.sizes, x.element)

    def position(self, most):
        """A place up to `most`, which the program reads from a tensor."""
        n, element, rank = self.rng.randint(0, most), self.pick("i32", "i64"), self.pick(0, 1)
        word = self.extract(self.input([Size(1)] * rank, element, n), [0] * rank)
        return Size(n, f"arith.index_cast {word} : {element} to index")

    def extract(self, x, place):
        indices = listed(self.number(i, "index") for i in place)
        return self.scalar(f"tensor.extract {x.name}[{indices}] : {x.type}")

    def empty(self, sizes, element):
        return self.op(f"tensor.empty({self.dynamic_sizes(sizes)}) :", sizes, element, 0)

    def write(self, op, inputs, out, array, error=0, body=""):
        text = f"linalg.{op} {ins(*inputs)} outs({out.name} : {out.type}) {body} ->"
        return self.like(text, out, array, error)

    def short(self, op, inputs, out, rest, array, error=0):
        """For the linalg ops that print no result type."""
        value = self.tensor(out.sizes, out.element, array, error)
        text = f"linalg.{op} {ins(*inputs)} outs({out.name} : {out.type}) {rest}"
        self.lines.append(f"{value.name} = {text}")
        return value

    def fill(self, sizes, element, number=0):
        op = f"fill ins({self.number(number, element)} : {element})"
        return self.write(op, [], self.empty(sizes, element), number if np.isfinite(number) else 0)

    def region(self, arguments, body, end):
        return "\n    ".join([f"{{\n  ^bb0({listed(arguments)}):", *body, end]) + "\n  }"

    def generic_parts(self, operands, body, yielded, indices, rank):
        dims = loops(rank)
        indices = indices or [dims] * len(operands)
        maps = listed(f"affine_map<({listed(dims)}) -> ({listed(index)})>" for index in indices)
        kinds = listed('"parallel"' if d in indices[-1] else '"reduction"' for d in dims)
        arguments = (f"%x{i}: {x.element}" for i, x in enumerate(operands))
        op = f"generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        return op, self.region(arguments, body, f"linalg.yield {yielded}")

    def generic(self, inputs, out, body, array, error=0, indices=None, rank=None):
        """`body` reads %x0, %x1 and so on, with `out` last, and defines %y. No body copies."""
        yielded = f"{'%y' if body else '%x0'} : {out.element}"
        op, region = self.generic_parts([*inputs, out], body, yielded, indices, rank or out.rank)
        return self.write(op, inputs, out, array, error, region)

    def elementwise(self, op, inputs, element, array, error=0):
        """On the tensors themselves, or in a generic or a map. `op` is a line, less its result."""
        x, form = inputs[-1], self.pick("direct", "generic", "generic", "map")
        out = self.tensor(x.sizes, element, array, error)
        if form == "direct":
            text = op.format(*(v.name for v in inputs), t=x.type, r=out.type)
            if op.startswith("arith.select"):
                text = text.replace(" : ", f" : {inputs[0].type}, ")
            self.lines.append(f"{out.name} = {text}")
            return out
        body = ["%y = " + op.format("%x0", "%x1", "%x2", t=x.element, r=element)]
        out = self.empty(x.sizes, element)
        if form == "generic":
            return self.generic(inputs, out, body, array, error)
        arguments = listed(f"%x{i}: {v.element}" for i, v in enumerate([*inputs, out]))
        rest = f"({arguments}) {{\n    {body[0]}\n    linalg.yield %y : {element}\n  }}"
        return self.short("map", inputs, out, rest, array, error)

    def cast(self, x, element):
        if x.element == element:
            return x
        # Truncation jumps, so it takes only exact numbers.
        need("f" in element or not x.error)
        op = convert("", x.element, element, x.element == "i1").split()[0]
        array = x.wide if "f" in element else np.trunc(x.wide)
        return self.elementwise(op + " {0} : {t} to {r}", [x], element, array, x.error)

    def with_number(self, op, x, number, name=None, error=0):
        """`name` is a scalar that holds the number already."""
        body = [f"%y = {op} %x0, {name or self.number(number, x.element)} : {x.element}"]
        error = x.error + error
        if op == "arith.mulf":
            error = x.error * abs(number) + (error - x.error) * peak(x.array)
        array = FUNCTIONS[op](x.wide, number)
        return self.generic([x], self.empty(x.sizes, x.element), body, array, error)

    def tame(self, x, element=None, most=4):
        """x as floats, scaled down to at most `most`."""
        if peak(x.array) > most:
            x = x if x.is_float else self.cast(x, "f32")
            x = self.with_number("arith.mulf", x, 0.5 ** math.ceil(math.log2(peak(x.array) / most)))
        return self.cast(x, element or (x.element if x.is_float else "f32"))

    def transpose(self, x, order):
        out = self.empty([x.sizes[i] for i in order], x.element)
        array = x.array.transpose(order)
        if self.chance():
            return self.short("transpose", [x], out, f"permutation = {order}", array, x.error)
        indices = [loops(x.rank), [f"d{i}" for i in order]]
        return self.generic([x], out, [], array, x.error, indices)

    def broadcast(self, x, sizes, added):
        out, array = self.empty(sizes, x.element), np.expand_dims(x.array, added)
        if self.chance():
            return self.short("broadcast", [x], out, f"dimensions = {added}", array, x.error)
        dims = loops(out.rank)
        indices = [[d for i, d in enumerate(dims) if i not in added], dims]
        return self.generic([x], out, [], array, x.error, indices)

    def reshaped(self, text, x, sizes):
        return self.op(text, sizes, x.element, x.array.reshape([s.n for s in sizes]), x.error)

    def collapse(self, x, first, end):
        """Merges the axes from `first` to below `end`."""
        if end - first == 1:
            return x
        group = x.sizes[first:end]
        merged = Size(math.prod(s.n for s in group), "free" if any(x.dynamic[first:end]) else None)
        sizes = [*x.sizes[:first], merged, *x.sizes[end:]]
        groups = self.groups(x.rank, first, end)
        return self.reshaped(f"tensor.collapse_shape {x.name} {groups} : {x.type} into", x, sizes)

    def expand(self, x, axis, parts):
        if len(parts) == 1:
            return x
        sizes = put(x.sizes, axis, *parts)
        groups = self.groups(len(sizes), axis, axis + len(parts)) if x.rank else []
        text = f"tensor.expand_shape {x.name} {groups} output_shape {self.mixed(sizes)}"
        return self.reshaped(f"{text} : {x.type} into", x, sizes)

    def groups(self, rank, first, end):
        singles = [[i] for i in range(rank)]
        return [*singles[:first], list(range(first, end)), *singles[end:]]

    def window(self, offsets, sizes, strides):
        """A slice's text, and its NumPy index."""
        parts = zip(offsets, sizes, strides, strict=True)
        index = tuple(slice(o.n, o.n + s.n * step, step) for o, s, step in parts)
        return f"{self.mixed(offsets)} {self.mixed(sizes)} {strides}", index

    def slice(self, x, offsets, sizes, strides=None, dropped=None):
        text, index = self.window(offsets, sizes, strides or [1] * x.rank)
        sizes = sizes if dropped is None else put(sizes, dropped)
        array = x.array[index].reshape([s.n for s in sizes])
        text = f"tensor.extract_slice {x.name}{text} : {x.type} to"
        return self.op(text, sizes, x.element, array, x.error)

    def insert(self, part, x, offsets, sizes, strides=None):
        text, index = self.window(offsets, sizes, strides or [1] * x.rank)
        array = x.array.copy()
        array[index] = part.array.reshape([s.n for s in sizes])
        text = f"tensor.insert_slice {part.name} into {x.name}{text} : {part.type} into"
        return self.like(text, x, array, max(x.error, part.error))

    def pad(self, x, low, high):
        number = self.pick(0, 0, 1)
        widths = zip(x.sizes, low, high, strict=True)
        sizes = [Size(s.n + before + after, s.source) for s, before, after in widths]
        arguments = (f"%{d}: index" for d in loops(x.rank))
        body = self.region(
            arguments, [], f"tensor.yield {self.number(number, x.element)} : {x.element}"
        )
        array = np.pad(x.array, list(zip(low, high, strict=True)), constant_values=number)
        text = f"tensor.pad {x.name} low{low} high{high} {body} : {x.type} to"
        return self.op(text, sizes, x.element, array, x.error)

    @contextmanager
    def nested(self, *visible):
        """Collects the lines of a region, in which steps see only `visible`."""
        outer = self.lines, self.values
        self.lines, self.values = [], list(visible)
        try:
            yield self.lines
        finally:
            self.lines, self.values = outer

    def two_results(self, op, outs, region, results, wrap="{}"):
        text = f"{op} outs({names(outs)} : {types(outs)}) {region} -> {wrap.format(types(outs))}"
        self.lines.append(f"{names(results)} = {text}")
        self.values += results
        return results

    def repeat(self, starts, trips, body):
        """An scf.for. `body` runs once a trip, for NumPy, with the same choices each time."""
        counter, state, values, text = self.name(), self.rng.getstate(), starts, None
        for trip in range(max(trips, 1)):
            self.rng.setstate(state)
            carried = [self.tensor(x.sizes, x.element, x.array, x.error) for x in values]
            with self.nested() as lines:
                values = body(Size(trip, f"arith.addi {counter}, %c0 : index"), *carried)
            pairs = listed(f"{x.name} = {y.name}" for x, y in zip(carried, starts, strict=True))
            inner = "\n    ".join([*lines, f"scf.yield {names(values)} : {types(values)}"])
            text = text or f"iter_args({pairs}) -> ({types(starts)}) {{\n    {inner}\n  }}"
        results = [
            self.tensor(x.sizes, x.element, x.array, x.error) for x in (values if trips else starts)
        ]
        bounds = f"%c0 to {self.number(trips, 'index')} step %c1"
        self.lines.append(f"{names(results)} = scf.for {counter} = {bounds} {text}")
        self.values += results
        return self.pick(*results)

    def attempt(self, step, x):
        """The step's result, or None, and no trace of it, if it does not fit."""
        lists = self.inputs, self.lines, self.callees, self.values, self.steps
        lengths = [len(items) for items in lists]
        try:
            self.steps.append(step.__name__)
            with np.errstate(all="ignore"):
                self.values.append(step(self, x))
            return self.values[-1]
        except Unfit:
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            return None
