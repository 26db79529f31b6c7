"""Every math op compiles in every type, and is right over its whole range.

The simulator runs a vendor's function as the C library's. So values show Heddle's own forms, and
that a call gets the right operands; they say nothing of the vendors' libraries.
"""

import math
import re

import numpy as np
import pytest
from graph import Graph, get_width, rounded
from harness import heddle
from test_launcher import save

VENDORS = ["sm_90a", "gfx942"]
FP8 = {"sm_90a": "f8E4M3FN", "gfx942": "f8E4M3FNUZ"}


def round_away(x):
    whole = np.trunc(x)
    return np.copysign(whole + np.sign(x) * (abs(x - whole) >= 0.5), x)


EXACT = {
    "absf": np.abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "round": round_away,
    "roundeven": np.rint,
    "trunc": np.trunc,
}
OWN = {"exp": np.exp, "erf": np.vectorize(math.erf), "tanh": np.tanh}
SAME_NAME = "acos acosh asin asinh atan atanh cbrt cos cosh exp2 expm1 log log10 log1p log2 sin"
LIBRARY = {name: getattr(np, name) for name in [*SAME_NAME.split(), "sinh", "sqrt", "tan"]} | {
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
UNARY = EXACT | OWN | LIBRARY
BINARY = {"atan2": np.atan2, "copysign": np.copysign, "powf": np.power}
CLASSES = ["isfinite", "isinf", "isnan", "isnormal"]
COUNTS = ["absi", "ctlz", "cttz", "ctpop"]


def elementwise(size, inputs, outputs):
    """`outputs` lists a type and the text that defines %y from %x0, %x1 and so on."""
    arguments = ", ".join(f"%a{i}: tensor<{size}x{t}>" for i, t in enumerate(inputs))
    types = [f"tensor<{size}x{t}>" for t in [*inputs, *(t for t, _ in outputs)]]
    taken, given = ", ".join(types[: len(inputs)]), ", ".join(types[len(inputs) :])

    def each(pattern, items=outputs, joint=", "):
        return joint.join(pattern.format(i, item) for i, item in enumerate(items))

    body = "\n".join(re.sub(r"%([yt]\b)", rf"%\g<1>{i}", x) for i, (_, x) in enumerate(outputs))
    maps = ", ".join(["affine_map<(i) -> (i)>"] * len(types))
    return f"""func.func @f({arguments}) -> ({given}) {{
{each("%e{0} = tensor.empty() : {1}", types[len(inputs) :], chr(10))}
{each("%r{0}")} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
    ins({each("%a{0}", inputs)} : {taken}) outs({each("%e{0}")} : {given}) {{
^bb0({each("%x{0}: {1}", inputs)}, {each("%o{0}: {1[0]}")}):
{body}
linalg.yield {each("%y{0}")} : {each("{1[0]}")}
}} -> ({given})
return {each("%r{0}")} : {given}
}}
"""


def call(name, element, operands="%x0"):
    return "i1" if name in CLASSES else element, f"%y = math.{name} {operands} : {element}"


def assert_compiles(payload, chip, folder, *flags):
    flags = [f"--target={chip}", *(flags or ["--schedule=auto"]), "--emit=bundle"]
    heddle("apply", "-", *flags, "-o", folder, stdin=str(payload))
    binary = (folder / ("kernels.hsaco" if "gfx" in chip else "kernels.cubin")).read_bytes()
    assert binary.startswith(b"\x7fELF") and b"__ocml_" not in binary and b"__oclc_" not in binary
    if "sm" in chip:
        assert not re.findall(r"\bcall\b[^;]*", (folder / "kernels.ptx").read_text())


@pytest.mark.parametrize("chip", VENDORS)
@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64", "fp8"])
def test_every_float_op_compiles(element, chip, tmp_path):
    t = FP8[chip] if element == "fp8" else element
    outputs = [
        *(call(name, t) for name in [*UNARY, *CLASSES]),
        *(call(name, t, "%x0, %x1") for name in BINARY),
        call("fma", t, "%x0, %x1, %x0"),
        call("clampf", t, "%x0 to [%x1, %x2]"),
        (t, f"%y, %t = math.sincos %x1 : {t}"),
        (t, f"%t, %y = math.sincos %x2 : {t}"),
        (t, f"%y = math.fpowi %x0, %x3 : {t}, i32"),
        (t, f"%y = math.fpowi %x0, %x4 : {t}, i64"),
    ]
    assert_compiles(elementwise(1, [t, t, t, "i32", "i64"], outputs), chip, tmp_path)


INTEGERS = ["i1", "i4", "i8", "i16", "i32", "i64", "index"]


def integer_ops(element, x="%x0", y="%x1"):
    return [*(call(name, element, x) for name in COUNTS), call("ipowi", element, f"{x}, {y}")]


@pytest.mark.parametrize("chip", VENDORS)
def test_every_integer_op_compiles(chip, tmp_path):
    outputs = []
    for i, t in enumerate(INTEGERS):
        outputs += integer_ops(t, f"%x{2 * i}", f"%x{2 * i + 1}")
        outputs.append(("f32", f"%y = math.fpowi %x14, %x{2 * i} : f32, {t}"))
    inputs = [*np.repeat(INTEGERS, 2), "f32"]
    assert_compiles(elementwise(1, inputs, outputs), chip, tmp_path)


HEAVY = {
    "sin": [
        "%wide = arith.extf %x0 : f32 to f64",
        "%sine = math.sin %wide : f64",
        "%y = arith.truncf %sine : f64 to f32",
    ],
    "powf": ["%y = math.powf %x0, %x1 : f32"],
    "fpowi": ["%n = arith.fptosi %x1 : f32 to i64", "%y = math.fpowi %x0, %n : f32, i64"],
}


@pytest.mark.parametrize("name", HEAVY)
def test_a_heavy_epilogue_does_not_serialise_wgmma(name, tmp_path):
    g = Graph(m=64, n=16, k=128)
    sums = g.contract(g.input("mk"), g.input("kn"), "mn")
    g.returning(g.generic([sums, g.input("n", "f32")], g.empty("mn", "f32"), HEAVY[name], 0))
    flags = ["--schedule=matmul_wgmma", "--set=tile_m=64", "--set=tile_n=16", "--set=warps=4"]
    assert_compiles(g, "sm_90a", tmp_path, *flags)
    ptx = (tmp_path / "kernels.ptx").read_text()
    assert "wgmma.mma_async" in ptx and ptx.count(".entry") == 1


def test_without_rocms_libraries(tmp_path):
    flags = ["--schedule=auto", "--target=gfx942", "--emit=bin", "-o", tmp_path / "binary"]

    def apply(name, status):
        payload, env = (
            elementwise(8, ["f32"], [call(name, "f32")]),
            {"HIP_DEVICE_LIB_PATH": str(tmp_path)},
        )
        return heddle("apply", "-", *flags, stdin=payload, env=env, status=status).stderr

    said = apply("sin", 1)
    assert all(x in said for x in ("__ocml_sin_f32", "rocm-device-libs", "HIP_DEVICE_LIB_PATH"))
    assert not list(tmp_path.iterdir())
    apply("exp", 0)


def evaluate(inputs, outputs, chip, folder):
    """`inputs` lists types and arrays."""
    types, arrays = zip(*inputs, strict=True)
    flags = [f"--target={chip}", *save(folder, arrays), "--output-dir", folder]
    payload = elementwise(len(arrays[0]), types, outputs)
    said = heddle("run", "-", "--schedule=auto", *flags, stdin=payload).stderr
    assert "left on the host" not in said
    return [np.load(folder / f"result{i}.npy") for i in range(len(outputs))]


# The bits after the point, and the least and the greatest exponent of a normal number.
FORMATS = {
    "f16": (10, -14, 15),
    "bf16": (7, -126, 127),
    "f32": (23, -126, 127),
    "f64": (52, -1022, 1023),
}


def spread(element, count):
    """Numbers of every size and both signs, with the borders of the format and of rounding."""
    bits, least, most = FORMATS[element]
    unit = 2.0**-bits
    borders = [0, np.inf, np.nan, 2.0**least * unit, 2.0**least * (1 - unit), 2.0**least]
    borders += [2.0**most * (2 - unit), 0.5 - unit / 4, 0.5, 1 - unit / 2, 1, 1 + unit, 1.5, 2.5]
    borders += [2.0**bits - 0.5, 2.0**bits + 1, 0.625, 4, 10]
    sizes = [*borders, *np.exp2(np.linspace(least - bits, most, count)), *np.linspace(0, 11, count)]
    return rounded(np.concatenate([sizes, np.negative(sizes)]), element)


def find_error(y, exact, element, arguments, units):
    """Describes the worst element, if that is further off than `units` of the last place."""
    bits, least, most = FORMATS[element]
    nearest, y = rounded(exact, element).astype("f8"), y.astype("f8")
    exponents = np.clip(np.floor(np.log2(abs(exact))), least, most)
    error = np.nan_to_num(abs(y - exact) / np.exp2(exponents - bits), nan=np.inf, posinf=np.inf)
    error[y == nearest] = 0
    error[np.signbit(y) != np.signbit(nearest)] = np.inf
    error[np.isnan(exact)] = np.where(np.isnan(y), 0, np.inf)[np.isnan(exact)]
    at = error.argmax()
    if error[at] > units:
        return (
            f"of {[x[at].item() for x in arguments]} is {y[at]}, not {exact[at]}: {error[at]} units"
        )
    return None


def assert_accurate(cases, inputs, chip, folder):
    """`cases` maps a name to an output, its exact value given the inputs, and the units allowed."""
    results = evaluate(inputs, [case[0] for case in cases.values()], chip, folder)
    arrays = [x.astype("f8") if "f" in element else x for element, x in inputs]
    with np.errstate(all="ignore"):
        errors = {
            name: find_error(y, function(*arrays), output[0], arrays, units)
            for (name, (output, function, units)), y in zip(cases.items(), results, strict=True)
        }
    wrong = [f"{name} {error}" for name, error in errors.items() if error]
    assert not wrong, "\n".join(wrong)


TYPES = [
    ("f16", "sm_90a"),
    ("bf16", "gfx942"),
    ("f32", "sm_80"),
    ("f32", "gfx942"),
    ("f64", "sm_90a"),
]


@pytest.mark.parametrize(("element", "chip"), TYPES)
def test_values_of_every_size(element, chip, tmp_path):
    units = 1 if get_width(element) == 16 else 4
    cases = {
        name: (call(name, element), lambda x, _, f=f: f(x), 0 if name in EXACT else units)
        for name, f in UNARY.items()
    }
    cases |= {name: (call(name, element, "%x0, %x1"), f, units) for name, f in BINARY.items()}
    cases["sincos"] = (
        (element, f"%t, %y = math.sincos %x1 : {element}"),
        lambda _, y: np.cos(y),
        units,
    )
    x = spread(element, 100)
    y = np.random.default_rng(0).permutation(x)
    assert_accurate(cases, [(element, x), (element, y)], chip, tmp_path)


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
@pytest.mark.parametrize("element", ["f32", "f16"])
def test_heddles_own_forms_are_within_two_units(element, chip, tmp_path):
    # exp leaves the normal numbers, the subnormals and the finite numbers at these.
    ends = [np.linspace(end - 0.01, end + 0.01, 201) for end in (-87.3365, -103.972, 88.7228)]
    x = rounded(
        np.concatenate([spread(element, 8000), np.linspace(-110, 95, 8001), *ends]), element
    )
    cases = {name: (call(name, element), function, 2) for name, function in OWN.items()}
    assert_accurate(cases, [(element, x)], chip, tmp_path)


@pytest.mark.parametrize(("element", "chip"), [*TYPES[:3], ("f64", "gfx942")])
def test_classifications(element, chip, tmp_path):
    x = spread(element, 30)
    is_normal = np.isfinite(x) & (abs(x) >= 2.0 ** FORMATS[element][1])
    results = evaluate([(element, x)], [call(name, element) for name in CLASSES], chip, tmp_path)
    assert np.array_equal(results, [np.isfinite(x), np.isinf(x), np.isnan(x), is_normal])


@pytest.mark.parametrize(("chip", "least", "largest"), [("sm_90a", -6, 448), ("gfx942", -7, 240)])
def test_fp8(chip, least, largest, tmp_path):
    x = np.float32([0, 2.0**least / 8, 2.0**least * 7 / 8, 2.0**least, -0.5, 2.5, -largest, np.nan])
    names = [*CLASSES, "absf", "round", "roundeven"]
    results = evaluate([(FP8[chip], x)], [call(name, FP8[chip]) for name in names], chip, tmp_path)
    classes = [np.isfinite(x), np.isinf(x), np.isnan(x), abs(x) >= 2.0**least]
    np.testing.assert_array_equal(results, [*classes, abs(x), round_away(x), np.rint(x)])


def raise_to(x, n):
    """The sign comes from the integer, whose last bit a float may lack."""
    size = (abs(x).astype(np.longdouble) ** np.longdouble(n)).astype("f8")
    return np.where(np.signbit(x) & (n % 2 == 1), -size, size)


EXPONENTS = [-3, -2, -1, 0, 1, 2, 3, 4, 5, 31, -149, 2**16 + 1, 2**24 + 1, -(2**24) - 1, 2**31 - 1]
HUGE = [-(2**31), 2**32, 2**32 + 3, 2**53 + 1, 2**63 - 1, -(2**63)]


@pytest.mark.parametrize(("element", "chip"), TYPES)
def test_constant_powers(element, chip, tmp_path):
    units, cases = 1 if get_width(element) == 16 else 4, {}
    for n in EXPONENTS + HUGE:
        text = f"%t = arith.constant {n} : i64\n%y = math.fpowi %x0, %t : {element}, i64"
        cases[f"fpowi {n}"] = (element, text), lambda x, n=n: raise_to(x, np.int64(n)), units
    for n in [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0]:
        text = f"%t = arith.constant {n} : {element}\n%y = math.powf %x0, %t : {element}"
        cases[f"powf {n}"] = (element, text), lambda x, n=n: np.power(x, np.full_like(x, n)), units
    assert_accurate(cases, [(element, spread(element, 100))], chip, tmp_path)


@pytest.mark.parametrize(
    ("element", "integer", "chip"),
    [
        ("f32", "i64", "sm_90a"),
        ("f32", "i32", "gfx942"),
        ("f64", "i64", "gfx942"),
        ("f16", "i8", "sm_80"),
        ("bf16", "i32", "sm_90a"),
    ],
)
def test_powers_that_are_data(element, integer, chip, tmp_path):
    most = 2 ** (get_width(integer) - 1)
    exponents = [n for n in [*EXPONENTS, *HUGE, most - 1, -most] if -most <= n < most]
    x, n = (grid.ravel() for grid in np.meshgrid(spread(element, 10), exponents))
    output = element, f"%y = math.fpowi %x0, %x1 : {element}, {integer}"
    cases = {"fpowi": (output, lambda x, n: raise_to(x, n.astype("i8")), 4)}
    assert_accurate(cases, [(element, x), (integer, rounded(n, integer))], chip, tmp_path)


@pytest.mark.parametrize(("element", "chip"), list(zip(INTEGERS[1:], VENDORS * 3, strict=True)))
def test_integers(element, chip, tmp_path):
    bits = 64 if element == "index" else get_width(element)
    most = 2 ** (bits - 1)
    numbers = [-most, 1 - most, -3, -2, -1, 0, 1, 2, 3, 5, min(bits, 6), most // 2, most - 1]
    # Zero has no negative power.
    pairs = [(x, n) for x in numbers for n in numbers if x or n >= 0]
    expected = []
    for x, n in pairs:
        text = f"{x % 2**bits:0{bits}b}"
        counts = [bits - len(text.lstrip("0")), bits - len(text.rstrip("0")), text.count("1")]
        power = pow(x, abs(n), 2**bits) if n >= 0 or abs(x) == 1 else 0
        expected.append([value % 2**bits for value in (abs(x), *counts, power)])
    inputs = [(element, x) for x in np.array(pairs, f"i{max(bits // 8, 1)}").T.copy()]
    results = np.transpose(evaluate(inputs, integer_ops(element), chip, tmp_path)).astype(object)
    assert (results % 2**bits).tolist() == expected
