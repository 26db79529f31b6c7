"""Each of PTX's ordinary instructions in the simulator, against a model written from the ISA.

The model computes exactly and rounds once. None stands for a result that the ISA leaves open.
"""

import math
import operator
import re
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from harness import heddle
from ptx_forms import FLOATS, FORMS, KINDS, THREADS, get_bits, get_kind, make_inputs, make_kernel

# They share one run.
pytestmark = pytest.mark.xdist_group("ptx_forms")
FORMATS = FLOATS | {"tf32": (8, 10), "e4m3": (4, 3), "e5m2": (5, 2)}
TYPE = re.compile(r"[bsu]\d+(x2)?|(b?f\d+|tf32|e\dm\d)(x2)?")
LANES = 32


def get_lane_type(name):
    return name.removesuffix("x2")


def is_float(name):
    return get_lane_type(name) in FORMATS


def get_width(name):
    return 8 if name.startswith("e") else int(re.search(r"\d+", name)[0])


def split(word, bits, count):
    return [word >> bits * i & (1 << bits) - 1 for i in range(count)]


def join(parts, bits):
    return sum(part % (1 << bits) << bits * i for i, part in enumerate(parts))


def to_integer(word, name):
    bits = get_width(name)
    word %= 1 << bits
    return word - (word >> bits - 1 << bits) if name[0] == "s" else word


def saturate(value, name):
    bits = get_width(name) - (name[0] == "s")
    return min(max(value, -(1 << bits) if name[0] == "s" else 0), (1 << bits) - 1)


@cache
def get_range(name):
    """The least normal number, and the largest finite one."""
    exponents, fractions = FORMATS[name]
    bias = (1 << exponents - 1) - 1
    return 2.0 ** (1 - bias), 448.0 if name == "e4m3" else (2 - 2.0**-fractions) * 2.0**bias


def to_real(word, name):
    exponents, fractions = FORMATS["f32" if name == "tf32" else name]
    top, ones = (1 << exponents) - 1, (1 << fractions) - 1
    exponent, fraction = word >> fractions & top, word & ones
    if exponent == top and (name != "e4m3" or fraction == ones):
        size = math.nan if fraction else math.inf
    else:
        size = math.ldexp(
            fraction + (ones + 1 if exponent else 0), max(exponent, 1) - top // 2 - fractions
        )
    return -size if word >> exponents + fractions & 1 else size


def decode(word, name):
    """The number in each lane of a register, the lowest first."""
    lane = get_lane_type(name)
    parts = split(word, get_width(name), 1 if lane == name else 2)
    return [(to_real if is_float(name) else to_integer)(part, lane) for part in parts]


def is_negative(x):
    return math.copysign(1, x) < 0


def round_to_whole(x, mode):
    if mode == "rna":
        return int(x + Fraction(1 if x > 0 else -1, 2))
    return {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode](x)


def round_to(x, name, mode):
    if isinstance(x, float) and (not x or not math.isfinite(x)):
        return x
    x, (least, most) = Fraction(x), get_range(name)
    exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, int(math.log2(least))) - FORMATS[name][1])
    size = abs(round_to_whole(x / unit, mode)) * unit
    if size > most:
        size = most if mode in ("rz", "rp" if x < 0 else "rm") else math.inf
    return -float(size) if x < 0 else float(size)


def flush(x, name):
    return math.copysign(0, x) if abs(x) < get_range(name)[0] else x


def finish(x, name, flags):
    """Rounds a result, and applies an instruction's modifiers to it."""
    modes = [flag for flag in flags if flag in ("rn", "rna", "rz", "rm", "rp")]
    x = round_to(x, name, modes[0] if modes else "rn")
    if "ftz" in flags:
        x = flush(x, name)
    if "satfinite" in flags and math.isinf(x):
        x = math.copysign(get_range(name)[1], x)
    if "sat" in flags:
        return min(x, 1.0) if x > 0 else 0.0
    return 0.0 if "relu" in flags and x <= 0 else x


def multiply_add(a, b, c, flags):
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    if exact := Fraction(a) * Fraction(b) + Fraction(c):
        return exact
    signs = (is_negative(a) != is_negative(b), is_negative(c))
    return -0.0 if (any if "rm" in flags else all)(signs) else 0.0


def multiply(a, b):
    return Fraction(a) * Fraction(b) if all(x and math.isfinite(x) for x in (a, b)) else a * b


def divide(a, b):
    if all(x and math.isfinite(x) for x in (a, b)):
        return Fraction(a) / Fraction(b)
    return a / b if b else a * math.copysign(math.inf, b)


def square_root(a):
    if not 0 < a < math.inf:
        return math.nan if a < 0 else a
    # An inexact root lies strictly between two whole numbers, and so rounds as their mean does.
    scaled = int(Fraction(a) * 4**700)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**701)


def choose(name, flags, a, b):
    sign = -1 if is_negative(a) != is_negative(b) else 1
    numbers = [abs(x) if "abs" in flags else x for x in (a, b) if not math.isnan(x)]
    if len(numbers) < (2 if "NaN" in flags else 1):
        return math.nan
    chosen = {"min": min, "max": max}[name](numbers, key=lambda x: (x, not is_negative(x)))
    return math.copysign(chosen, sign) if "xorsign" in flags else chosen


def compute_real(name, flags, a, b=None, c=None):
    if name == "div" and "approx" in flags and 0 < abs(b) < 2.0**-126:
        return None
    if name == "div" and "approx" in flags and 2.0**126 < abs(b) < math.inf:
        return a * math.copysign(0, b)
    return {
        "add": lambda: multiply_add(a, 1.0, b, flags),
        "sub": lambda: multiply_add(a, 1.0, -b, flags),
        "mul": lambda: multiply(a, b),
        "fma": lambda: multiply_add(a, b, c, flags),
        "div": lambda: divide(a, b),
        "rcp": lambda: divide(1.0, a),
        "sqrt": lambda: square_root(a),
        "rsqrt": lambda: divide(1.0, float(square_root(a))),
        "ex2": lambda: math.inf if a > 1000 else 2.0**a,
        "lg2": lambda: math.log2(a) if a > 0 else -math.inf if a == 0 else math.nan,
        "tanh": lambda: math.tanh(a),
        "abs": lambda: abs(a),
        "neg": lambda: -a,
        "copysign": lambda: math.copysign(b, a),
        "min": lambda: choose(name, flags, a, b),
        "max": lambda: choose(name, flags, a, b),
    }[name]()


def compute_integer(name, flags, kind, a, b=0, c=0):
    bits = get_width(kind)
    if name in ("mul24", "mad24"):
        a, b = (to_integer(x, f"{kind[0]}24") for x in (a, b))
    if name in ("mul", "mad", "mul24", "mad24"):
        return (a * b >> ("hi" in flags) * (16 if name.endswith("24") else bits)) + c
    if name in ("div", "rem"):
        quotient = int(Fraction(a, b | 2))
        if quotient != saturate(quotient, kind):
            return None
        return quotient if name == "div" else a - quotient * (b | 2)
    if name == "bfind":
        place = max(a, ~a).bit_length() - 1
        return bits - 1 - place if "shiftamt" in flags and place >= 0 else place
    if name in ("bfe", "szext"):
        start, length = (b, c) if name == "bfe" else (0, limit_shift(b, flags))
        return to_integer(a >> start, f"{kind[0]}{length}") if length else 0
    value = {
        "add": lambda: a + b,
        "sub": lambda: a - b,
        "min": lambda: min(a, b),
        "max": lambda: max(a, b),
        "sad": lambda: abs(a - b) + c,
        "abs": lambda: abs(a),
        "neg": lambda: -a,
        "and": lambda: a & b,
        "or": lambda: a | b,
        "xor": lambda: a ^ b,
        "not": lambda: ~a,
        "cnot": lambda: int(not a),
        "shl": lambda: a << b,
        "shr": lambda: a >> b,
        "selp": lambda: a if c else b,
        "popc": lambda: a.bit_count(),
        "clz": lambda: bits - a.bit_length(),
        "brev": lambda: int(f"{a:0{bits}b}"[::-1], 2),
        "bfi": lambda: b & ~(0x1FF << c) | (a & 0x1FF) << c,
        "bmsk": lambda: (1 << limit_shift(b, flags)) - 1 << limit_shift(a, flags),
        "shf": lambda: funnel(join([a, b], 32), limit_shift(c, flags), flags),
        "prmt": lambda: permute(split(join([a, b], 32), 8, 8), c, flags),
        "lop3": lambda: a & c | b & ~c,
    }[name]()
    return saturate(value, kind) if "sat" in flags else max(value, 0) if "relu" in flags else value


def limit_shift(count, flags):
    return min(count, 32) if "clamp" in flags else count % 32


def funnel(both, count, flags):
    return both << count >> 32 if "l" in flags else both >> count


# For each value of the selector's two low bits, the sources of bytes 3 to 0.
PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def permute(sources, selector, flags):
    picks = split(PERMUTATIONS[flags[0]][selector % 4] if flags else selector, 4, 4)
    return join([-(sources[pick % 8] >> 7) if pick & 8 else sources[pick] for pick in picks], 8)


def compare(test, a, b):
    is_unordered = a != a or b != b
    if test in ("num", "nan"):
        return is_unordered == (test == "nan")
    if is_unordered:
        return test.endswith("u")
    return getattr(operator, {"lo": "lt", "hs": "ge"}.get(test, test[:2]))(a, b)


def classify(test, kind, a):
    is_subnormal = 0 < abs(a) < get_range(kind)[0]
    return {
        "finite": math.isfinite(a),
        "infinite": math.isinf(a),
        "number": not math.isnan(a),
        "notanumber": math.isnan(a),
        "normal": math.isfinite(a) and not is_subnormal,
        "subnormal": is_subnormal,
    }[test]


def convert(x, flags, to, source):
    if not is_float(to) and not is_float(source):
        return saturate(x, to) if "sat" in flags else to_integer(x, to)
    modes = [flag[:2] for flag in flags if flag.endswith("i")]
    if modes and math.isfinite(x):
        x = math.copysign(round_to_whole(x, modes[0]), x)
    if is_float(to):
        return finish(x, to, flags)
    if math.isnan(x):
        bits = get_width(to)
        return to_integer(1 << bits - 1, to) if source == "f64" or bits == 64 else 0
    return int(saturate(x, to))


def compute_with_carries(name, a, b, c):
    if name == "add":
        return c + (a + b >> 32)
    if name == "sub":
        middle = c - a - (a < b)
        return middle - b - (middle < 0)
    return a * b + c >> 32


def compute_across_lanes(name, flags, thread, a, b=None, _=None):
    lane, block = thread % LANES, a
    a = block[thread - lane :][:LANES]
    if name == "shfl":
        if "up" in flags:
            return a[lane - 3 if lane % 8 >= 3 else lane]
        return a[lane + 5 if lane % 16 < 11 else lane] if "down" in flags else a[b[thread] % LANES]
    return {
        "redux": lambda: min(to_integer(x, "s32") for x in a),
        "match": lambda: join([x == a[lane] for x in a], 1),
        "movmatrix": lambda: join(
            [split(a[lane % 4 * 8 + 4 * i + lane // 8], 16, 2)[lane // 4 % 2] for i in (0, 1)], 16
        ),
        "activemask": lambda: -1,
        "mov": lambda: (2 << lane) - 1,
        "vote": lambda: join([not x for x in a], 1),
        "bar": lambda: sum(block),
    }[name]()


@cache
def parse(text):
    name, *words = re.sub(r"^or\S+ B, B, 2; ", "", text).split()[0].split(".")
    types = [word for word in words if TYPE.fullmatch(word)]
    return name, [word for word in words if word not in types], types


def model(form, columns, thread):
    """A whole number, or a list with a float for each lane."""
    text, result, operands = form
    name, flags, types = parse(text)
    words = [column[thread] for column in columns]
    if name in ("shfl", "redux", "match", "movmatrix", "activemask", "mov", "vote", "bar"):
        return compute_across_lanes(name, flags, thread, *columns)
    if "cc" in flags:
        return compute_with_carries(name, *words)
    if name in ("dp2a", "dp4a"):
        count = int(name[2])
        a = [to_integer(x, f"{types[0][0]}{32 // count}") for x in split(words[0], 32 // count, 4)]
        b = [to_integer(x, f"{types[1][0]}8") for x in split(words[1], 8, 4)][2 * ("hi" in flags) :]
        return words[2] + sum(a[i] * b[i] for i in range(count))
    if "pack" in flags:
        packed = [saturate(to_integer(word, "s32"), types[0]) for word in (words[1], words[0])]
        bits = get_width(types[0])
        return join(packed, bits) | sum(words[2:]) << 2 * bits

    kind, lane_type = types[-1], get_lane_type(types[-1])
    values = [
        [word] if own in ("small", "pred") else decode(word, kind if "x2" in kind else own)
        for word, own in zip(words, operands, strict=True)
    ]
    if "ftz" in flags:
        values = [[flush(x, lane_type) if isinstance(x, float) else x for x in v] for v in values]
    lanes = list(zip(*values, strict=True))
    first = lanes[0]
    if name == "cvt":
        sources = [x for value in reversed(values) for x in value]
        results = [convert(x, flags, get_lane_type(types[0]), lane_type) for x in sources]
        return results if is_float(result) else results[0]
    if name == "slct":
        return first[0] if first[2] >= 0 else first[1]
    if name == "testp":
        return int(classify(flags[0], kind, *first))
    if name == "setp":
        return int(compare(flags[0], *first[:2]) and all(first[2:]))
    if name == "set":
        truths = [compare(flags[0], *lane) for lane in lanes]
        if is_float(result):
            return list(map(float, truths))
        return join([-truth for truth in truths], 32 // len(truths))
    if is_float(kind):
        results = [compute_real(name, flags, *lane) for lane in lanes]
        return None if None in results else [finish(x, lane_type, flags) for x in results]
    results = [compute_integer(name, flags, lane_type, *lane) for lane in lanes]
    return join(results, 16) if len(results) > 1 else results[0]


def agree(form, word, expected):
    text, result, _ = form
    name, flags, _ = parse(text)
    if not is_float(result):
        return word == expected % (1 << get_bits(result))
    tolerance = 0
    if "approx" in flags or "full" in flags:
        tolerance = 2.0**-10 if name == "tanh" else 2.0**-19 if result == "f64" else 2.0**-22
    for got, wanted in zip(decode(word, result), expected, strict=True):
        if tolerance and wanted and math.isfinite(wanted):
            scale = max(abs(wanted), 1 if name == "lg2" else get_range(result)[0])
            if not abs(got - wanted) <= tolerance * scale:
                return False
        # These tell NaN from every number, and one zero from the other.
        elif repr(got + 0.0 if "relu" in flags else got) != repr(wanted):
            return False
    return True


@pytest.fixture(scope="module")
def inputs():
    return make_inputs().reshape(len(KINDS), 3, THREADS)


@pytest.fixture(scope="module")
def results(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    (folder / "forms.ptx").write_text(make_kernel())
    np.save(folder / "inputs.npy", inputs)
    np.save(folder / "outputs.npy", np.zeros((len(FORMS), THREADS), np.uint64))
    heddle(
        "simulate",
        folder / "forms.ptx",
        "--target=sm_90a",
        "--grid=1",
        f"--block={THREADS}",
        *(f"--arg={folder / name}.npy" for name in ("inputs", "outputs")),
        f"--output-dir={folder}",
    )
    return np.load(folder / "arg1.npy").tolist()


@pytest.mark.parametrize("opcode", sorted({parse(text)[0] for text, _, _ in FORMS}))
def test_matches_the_isa(opcode, inputs, results):
    faults = []
    for form, row in zip(FORMS, results, strict=True):
        text, _, operands = form
        if parse(text)[0] != opcode:
            continue
        columns = [inputs[KINDS.index(get_kind(k)), i].tolist() for i, k in enumerate(operands)]
        expected = [model(form, columns, thread) for thread in range(THREADS)]
        assert expected.count(None) < THREADS // 4, text
        for thread, (word, wanted) in enumerate(zip(row, expected, strict=True)):
            if wanted is not None and not agree(form, word, wanted):
                given = ", ".join(hex(column[thread]) for column in columns)
                faults.append(f"{text} of {given} gives {word:#x}, not {wanted}")
                break
    assert not faults, "\n".join(faults)
