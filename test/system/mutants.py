"""Plants one bug at a time in a program's text, and asks verify about it.

Whether a mutant changes the result is decided without verify. `heddle run` runs it and the original
on the subject's own inputs, and each result's error is its largest distance from the exact one,
where a NaN is infinitely far. The mutant changes the result if, for some result, its error is over
three times the original's, and over the last place of the result's largest value in its type. Any
difference in an integer is. A mutant that `heddle run` stops, as at an assertion, has no result.
"""

import gzip
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

import mixed_graphs
import numpy as np
from graph import Graph, rounded, spell
from harness import heddle

KINDS = ["operand swapped", "op changed", "term dropped", "precision lowered"]
SWAPPED, CHANGED, DROPPED, LOWERED = KINDS
SIGNIFICANT_BITS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}
NARROWER = {"f64": ["f32"], "f32": ["f16", "bf16"], "f16": ["bf16"]}
# Any op or predicate of a family may be mistaken for another.
FAMILIES = [
    "addf subf mulf",
    "mulf divf",
    "maximumf minimumf",
    "maxnumf minnumf",
    "addi subi muli",
    "maxsi minsi",
    "andi ori xori",
    "extsi extui",
    "sitofp uitofp",
    "exp exp2",
    "log log2",
    "sin cos",
    "tanh erf",
    "sqrt rsqrt",
    "ogt olt oge",
    "ugt ult uge",
    "sgt slt sge sle",
    "eq ne",
    "pooling_nhwc_max pooling_nhwc_sum",
    "pooling_nchw_max pooling_nchw_sum",
]
ORDERED = r"sub[fi]|divf|powf|select|cmp[fi] [osu][gl][te],"
TERMS = r"(add|sub|mul)[fi]|divf|max\w+|min\w+|andi|x?ori|negf|abs[fi]|tanh|select"

NAME = r"%[\w#-]+"
ELEMENTWISE = re.compile(
    rf"\s*({NAME}) = (?:arith|math)\.(\w+(?: \w+,)?) ({NAME}(?:, {NAME})*) : (.*)"
)
INPUTS = re.compile(rf" ins\(({NAME}(?:, {NAME})*) : ([^)]*)\)")
PRODUCT = re.compile(rf"\s*({NAME}) = linalg\.(\w*matmul|conv_\w+) .* -> (tensor<\w+>|\S+)\s*$")


@dataclass
class Edit:
    """What takes the place of one line."""

    kind: str
    number: int
    lines: list

    def apply(self, text):
        lines = text.splitlines()
        return "\n".join([*lines[: self.number], *self.lines, *lines[self.number + 1 :], ""])

    def __str__(self):
        return f"{self.kind} at line {self.number + 1}"


def get_element(kind):
    return re.search(r"(b?f\d+\w*|i\d+|index)>?$", kind)[1]


def with_element(kind, element):
    return re.sub(r"b?f\d+(?=>?$)", element, kind)


def round_through(narrow, source, target, kind):
    """Lines that define `target` as `source`, rounded to the narrow type."""
    route = [get_element(kind), narrow, get_element(kind)]
    if route[0] == "f16":
        route = ["f16", "f32", narrow, "f32", "f16"]
    names = [source, *(f"%bug{i}" for i in range(len(route) - 2)), target]
    return [
        f"{names[i + 1]} = arith.{'ext' if SIGNIFICANT_BITS[a] < SIGNIFICANT_BITS[b] else 'trunc'}f"
        f" {names[i]} : {with_element(kind, a)} to {with_element(kind, b)}"
        for i, (a, b) in enumerate(zip(route, route[1:], strict=False))
    ]


def round_result(line, name, kind):
    for narrow in NARROWER.get(get_element(kind), []):
        yield LOWERED, [line.replace(name, "%bug", 1), *round_through(narrow, "%bug", name, kind)]


def clear_first(source, kind, axis):
    """Lines that define %bug as `source`, with zeros at index 0 of the axis."""
    rank, element = len(re.findall(r"[\d?]x", kind)), get_element(kind)
    loops, parallel = ", ".join(f"d{i}" for i in range(rank)), ", ".join(['"parallel"'] * rank)
    return [
        f"%bug = linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>],"
        f" iterator_types = [{parallel}]}} outs({source} : {kind}) {{",
        f"^bb0(%bug_old: {element}):",
        f"  %bug_at = linalg.index {axis % rank} : index",
        "  %bug_first = arith.constant 0 : index",
        f"  %bug_zero = arith.constant {spell(0, element)} : {element}",
        "  %bug_drops = arith.cmpi eq, %bug_at, %bug_first : index",
        f"  %bug_new = arith.select %bug_drops, %bug_zero, %bug_old : {element}",
        f"  linalg.yield %bug_new : {element}",
        f"}} -> {kind}",
    ]


def with_operands(line, match, group, operands):
    return line[: match.start(group)] + ", ".join(operands) + line[match.end(group) :]


def list_inputs(match):
    return list(zip(match[1].split(", "), match[2].split(", "), strict=True))


def with_input(line, match, place, name):
    names = match[1].split(", ")
    return with_operands(line, match, 1, [*names[:place], name, *names[place + 1 :]])


def change_op(line):
    match = re.search(r"= (?:arith|math|linalg)\.(?:cmp[fi] )?(\w+)", line)
    for family in map(str.split, FAMILIES):
        if match and match[1] in family:
            for other in family:
                if other != match[1]:
                    yield CHANGED, [with_operands(line, match, 1, [other])]


def mutate_elementwise(line, match):
    name, op, operands = match[1], match[2], match[3].split(", ")
    kind = re.split(", | to ", match[4])[0 if op == "fpowi" else -1]
    if re.fullmatch(ORDERED, op) and operands[-1] != operands[-2]:
        yield SWAPPED, [with_operands(line, match, 3, [*operands[:-2], *operands[:-3:-1]])]
    if re.fullmatch(TERMS, op):
        for kept in operands[-2:]:
            yield DROPPED, [f"{name} = arith.bitcast {kept} : {kind} to {kind}"]
    if not op.startswith("cmp"):
        yield from round_result(line, name, kind)


def mutate_product(line, product, inputs):
    yield from round_result(line, product[1], product[3])
    for place, (name, kind) in enumerate(list_inputs(inputs)):
        reader = with_input(line, inputs, place, "%bug")
        for narrow in NARROWER.get(get_element(kind), []):
            yield LOWERED, [*round_through(narrow, name, "%bug", kind), reader]
        if place == 1:
            axis = 1 if "fchw" in product[2] else -2
            yield DROPPED, [*clear_first(name, kind, axis), reader]


def mutate_line(line, visible):
    """`visible` has the names and types of tensors that the line could read by mistake."""
    # Host code is unchecked, so a wrong size or address gives no result that can be repeated.
    if re.search(r"\bindex\b", line):
        return
    yield from change_op(line)
    if match := ELEMENTWISE.fullmatch(line):
        yield from mutate_elementwise(line, match)
    if inputs := INPUTS.search(line):
        operands = list_inputs(inputs)
        for place, (name, kind) in enumerate(operands):
            for other, other_kind in visible.items():
                if other != name and other_kind == kind and "?" not in kind:
                    yield SWAPPED, [with_input(line, inputs, place, other)]
        if product := PRODUCT.fullmatch(line):
            yield from mutate_product(line, product, inputs)


def list_edits(text):
    scopes = [{}]
    for number, line in enumerate(text.splitlines()):
        visible = {name: kind for scope in scopes for name, kind in scope.items()}
        yield from (Edit(kind, number, lines) for kind, lines in mutate_line(line, visible))
        if inputs := INPUTS.search(line):
            scopes[-1] |= {name: kind for name, kind in list_inputs(inputs) if "tensor" in kind}
        depth = line.count("{") - line.count("}")
        scopes = scopes[: len(scopes) + depth] if depth < 0 else scopes + [{} for _ in range(depth)]
        if "func.func" in line:
            scopes[-1] |= dict(re.findall(rf"({NAME}): (tensor<[^>]*>)", line))


def draw_edits(text, seed, count):
    """The kinds take turns, and each line that has a bug of the kind is as likely as any other."""
    rng, sites, edits = random.Random(seed), {kind: {} for kind in KINDS}, []
    for edit in list_edits(text):
        sites[edit.kind].setdefault(edit.number, []).append(edit)
    first = rng.randrange(len(KINDS))
    for turn in range(first, first + count):
        if lines := sites[KINDS[turn % len(KINDS)]]:
            edits.append(rng.choice(lines.pop(rng.choice(list(lines)))))
    return edits


@dataclass
class Subject:
    """A right program, inputs of its own, and its exact results for those."""

    name: str
    text: str
    inputs: list
    exact: list

    def get_last_places(self):
        kinds = re.findall(r"^\s*return .* : (.*)", self.text, re.MULTILINE)[-1].split(", ")
        for kind, exact in zip(kinds, self.exact, strict=True):
            bits = SIGNIFICANT_BITS.get(get_element(kind))
            largest = np.abs(exact[np.isfinite(exact)].astype("f8")).max(initial=0)
            yield 2.0 ** (np.frexp(largest)[1] - bits) if bits and largest else 0


class Unrounded(Graph):
    """Only the inputs are rounded to their types. NumPy has the rest in f64."""

    def value(self, dims, element, array):
        value = super().value(dims, element, array)
        value.array = np.broadcast_to(array, value.array.shape).astype("f8")
        return value

    def draw(self, dims, element, scale=1):
        array = self.rng.standard_normal(self.shape(dims)) * scale
        return self.input(dims, element, rounded(array, element))


def project(g, x):
    weights = g.draw("kn", x.element, g.sizes["k"] ** -0.5)
    return g.contract(x, weights, "mn", named="matmul").named("mk")


def add_bias(g, x):
    return g.apply("arith.addf", x, g.draw("k", x.element, 0.25))


def relu_layer(g, x):
    return g.apply("arith.maximumf", add_bias(g, project(g, x)), 0)


def tanh_layer(g, x):
    return g.apply("math.tanh", add_bias(g, project(g, x)))


def gated_layer(g, x):
    gate = project(g, x)
    below = g.apply("arith.addf", g.apply("math.exp", g.apply("arith.mulf", gate, -1)), 1)
    return g.apply("arith.mulf", g.apply("arith.divf", gate, below), project(g, x))


def norm(g, x):
    def mean(y):
        return g.apply("arith.divf", g.reduce("arith.addf", y, "m"), g.sizes["k"])

    x = g.cast(x, "f32")
    x = g.apply("arith.subf", x, mean(x))
    spread = g.apply("arith.addf", mean(g.apply("arith.mulf", x, x)), 1e-5)
    body = ["%y = math.rsqrt %x0 : f32"]
    scale = g.generic([spread], g.empty("m", "f32"), body, spread.array**-0.5)
    return add_bias(g, g.apply("arith.mulf", g.apply("arith.mulf", x, scale), g.draw("k", "f32")))


def self_attention(g, x):
    query, key, value = (g.cast(project(g, x), x.element) for _ in range(3))
    scores = g.apply("arith.mulf", g.contract(query, key.named("jk"), "mj"), g.sizes["k"] ** -0.5)
    weights = g.cast(g.softmax(scores, "j", spelled=True), x.element)
    return g.contract(weights, value.named("jk"), "mk", named="matmul")


def draw_layers(seed):
    """A few layers of a network, on data with full mantissas."""
    rng = random.Random(seed)
    rows, width = rng.choice([8, 16, 23]), rng.choice([32, 40, 64, 128])
    g, element = Unrounded(m=rows, j=rows, k=width, n=width), ["f16", "f32", "bf16"][seed % 3]
    g.rng = np.random.default_rng(seed)
    x = g.draw("mk", element)
    for _ in range(rng.randint(1, 4)):
        layer = rng.choice([relu_layer, tanh_layer, gated_layer, norm, self_attention])
        y = g.cast(layer(g, x), element)
        x = g.apply("arith.addf", x, y) if rng.random() < 0.4 else y
    inputs = [rounded(value.array, value.element) for value in g.inputs]
    return Subject(f"layers-{seed}", str(g.returning(x)), inputs, [x.array])


def draw_mixed(seed):
    """Its exact results are NumPy's in f64, with each value rounded to its type."""
    g = mixed_graphs.draw(seed)
    inputs, exact = ([x.array for x in values] for values in (g.inputs, g.results))
    return Subject(f"mixed-{seed}", str(g), inputs, exact)


def read_model(path):
    """NAME.mlir.gz, beside a NAME.npz that has `inN` and `exactN`."""
    name = path.name.removesuffix(".mlir.gz")
    with np.load(path.with_name(f"{name}.npz")) as arrays:
        inputs, exact = (
            [arrays[f"{stem}{i}"] for i in range(sum(key.startswith(stem) for key in arrays))]
            for stem in ("in", "exact")
        )
    return Subject(name, gzip.decompress(path.read_bytes()).decode(), inputs, exact)


def get_error(actual, exact):
    actual, exact = actual.astype("f8"), exact.astype("f8")
    with np.errstate(invalid="ignore"):
        distances = np.where(actual == exact, 0, np.abs(actual - exact))
    return np.where(np.isnan(distances), np.inf, distances).max(initial=0)


def ask_verify(*arguments):
    """The verdict and why. Where verify gives none, the verdict is `failed`."""
    done = heddle("verify", "--json", *arguments, status=None)
    if not done.stdout:
        return "failed", done.stderr
    return json.loads(done.stdout)["verdict"], done.stderr


class Trial:
    """One subject's files, and how far its own results are from the exact ones."""

    def __init__(self, subject, folder):
        self.subject, self.folder = subject, Path(folder)
        self.original, self.mutant = self.folder / "original.mlir", self.folder / "mutant.mlir"
        self.original.write_text(subject.text)
        for index, array in enumerate(subject.inputs):
            np.save(self.folder / f"input{index}.npy", array)
        own = self.run(self.original, status=0)
        self.limits = np.maximum(3 * own, list(subject.get_last_places()))

    def run(self, program, status=None):
        """The error of each result, or None."""
        flags = [f"--input={self.folder}/input{i}.npy" for i in range(len(self.subject.inputs))]
        if heddle("run", program, *flags, "--output-dir", self.folder, status=status).returncode:
            return None
        results = enumerate(self.subject.exact)
        return np.array([get_error(np.load(self.folder / f"result{i}.npy"), x) for i, x in results])

    def judge_original(self, chip):
        return ask_verify(self.original, "--schedule=auto", f"--target={chip}")

    def judge(self, edit):
        """`unchanged`, `stopped`, or else verify's verdict; and why."""
        self.mutant.write_text(edit.apply(self.subject.text))
        errors = self.run(self.mutant)
        if errors is None:
            return "stopped", ""
        if not (errors > self.limits).any():
            return "unchanged", ""
        verdict, said = ask_verify(self.original, "--against", self.mutant)
        return verdict, f"errors of {errors}, over {self.limits}\n{said}"
