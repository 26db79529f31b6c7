"""heddle run against NumPy, which shares nothing with either side of verify."""

import io

import numpy as np
import pytest
from harness import Matmul, heddle


@pytest.fixture
def run(tmp_path):
    def on(payload, arrays, *flags, status=0):
        inputs = []
        for index, array in enumerate(arrays):
            path = tmp_path / f"input{index}.npy"
            path.write_bytes(array if isinstance(array, bytes) else to_bytes(array))
            inputs += ["--input", path]
        out = tmp_path / "out"
        done = heddle(
            "run", "-", *inputs, "--output-dir", out, *flags, stdin=str(payload), status=status
        )
        return done.stderr if status else {p.stem: np.load(p) for p in out.iterdir()}

    return on


def to_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def draw(dtype, *shapes):
    rng = np.random.default_rng(1)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


SIZES = [(200, 136, 328), (131, 77, 45), (1, 256, 64), (64, 64, 8)]


@pytest.mark.parametrize(
    ("size", "is_dynamic"),
    [(size, False) for size in SIZES] + [(size, True) for size in [*SIZES, (5, 8, 0), (0, 8, 8)]],
)
def test_sizes(run, size, is_dynamic):
    m, n, k = size
    payload = Matmul(*([None] * 3 if is_dynamic else size))
    a, b = draw(np.float16, (m, k), (k, n))
    (c,) = draw(np.float32, (m, n))
    result = run(payload, [a, b, c], "--schedule=auto")["result0"]
    np.testing.assert_allclose(result, a.astype(float) @ b + c, atol=1e-3)


def test_memrefs_come_back_as_the_run_left_them(run):
    a, b = draw(np.float16, (40, 72), (56, 40))
    bias, out = draw(np.float32, 56)[0], np.zeros((72, 56), np.float16)
    payload = Matmul(72, 56, 40, container="memref", transposed="ab", fill=True, epilogue="f16")
    outputs = run(payload, [a, b, bias, out], "--schedule=auto")
    assert sorted(outputs) == ["arg0", "arg1", "arg2", "arg3"]
    np.testing.assert_array_equal(outputs["arg0"], a)
    expected = np.maximum(a.T.astype(float) @ b.T + bias, 0)
    np.testing.assert_allclose(outputs["arg3"], expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("inputs", "dtype"), [("i8", np.int8), ("u8", np.uint8)])
def test_integers_wrap(run, inputs, dtype):
    rng = np.random.default_rng(2)
    a, b = (rng.integers(0, 256, shape).astype(dtype) for shape in ((48, 96), (96, 32)))
    c = np.full((48, 32), 2**31 - 9, np.int32)
    result = run(Matmul(48, 32, 96, inputs, "i32"), [a, b, c], "--schedule=auto")["result0"]
    np.testing.assert_array_equal(result, (a.astype(np.int64) @ b + c).astype(np.int32))
    assert (result < 0).any()


def test_bf16_is_read_from_float32(run):
    a, b, c = draw(np.float32, (32, 48), (48, 24), (32, 24))
    a, b = ((x.view(np.uint32) & 0xFFFF0000).view(np.float32) for x in (a, b))
    result = run(Matmul(32, 24, 48, "bf16"), [a, b, c], "--schedule=auto")["result0"]
    np.testing.assert_allclose(result, a.astype(float) @ b + c, atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "least", "most"),
    [([], 0, 1e-4), (["--set=tf32=false"], 0, 1e-4), (["--set=tf32=true"], 1e-3, 0.1)],
)
def test_f32_loses_precision_only_when_asked(run, flags, least, most):
    a, b, c = draw(np.float32, (32, 64), (64, 32), (32, 32))
    result = run(Matmul(32, 32, 64, "f32"), [a, b, c], "--schedule=auto", *flags)["result0"]
    assert least < np.abs(result - (a.astype(float) @ b + c)).max() < most


def test_infinities_do_not_meet_the_padding(run):
    a, b = np.ones((20, 24), np.float16), np.ones((24, 8), np.float16)
    a[3, 23] = np.inf
    result = run(Matmul(20, 8, 24), [a, b, np.zeros((20, 8), np.float32)], "--schedule=auto")
    np.testing.assert_array_equal(result["result0"], a.astype(np.float32) @ b)


@pytest.mark.parametrize("fp8", ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"])
def test_fp8_casts_agree_with_the_npy_reader(run, fp8):
    # The .npy reader and writer have conversions of their own, which a unit test checks.
    exact = np.ldexp(np.arange(-63, 64)[:, None] / 32, np.arange(-20, 18)).ravel()
    values = np.append(exact, [np.inf, -np.inf, np.nan]).astype(np.float32)
    # The reader refuses what is out of range.
    largest = {"f8E4M3FN": 448, "f8E4M3FNUZ": 240}.get(fp8, 57344)
    fits = abs(values) <= largest
    wide, narrow = f"tensor<{values.size}xf32>", f"tensor<{values.size}x{fp8}>"
    payload = f"""func.func @f(%x: {wide}, %y: {narrow}) -> ({narrow}, {wide}, {narrow}) {{
      %cut = arith.truncf %x : {wide} to {narrow}
      %extended = arith.extf %y : {narrow} to {wide}
      return %cut, %extended, %y : {narrow}, {wide}, {narrow}
    }}"""
    outputs = run(payload, [values, np.where(fits, values, np.float32("nan"))])
    np.testing.assert_array_equal(outputs["result0"][fits], outputs["result2"][fits])
    assert not np.isfinite(outputs["result0"][abs(values) > 1.1 * largest]).any()
    np.testing.assert_array_equal(outputs["result1"], outputs["result2"])


def test_fortran_order_and_big_endian(run):
    a, b, c = draw(np.float32, (5, 7), (7, 3), (5, 3))
    result = run(Matmul(5, 3, 7, "f32"), [np.asfortranarray(a), b.astype(">f4"), c])["result0"]
    np.testing.assert_allclose(result, a @ b + c, atol=1e-5)


A, B, C = draw(np.float32, (4, 6), (6, 5), (4, 5))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([A, B], "has 3 arguments and needs an --input for each; 2 given"),
        ([A.T, B, C], "argument 0 has type tensor<4x?xf32>, but its array is 6x4"),
        ([A, B[:5], C], "need its dimension 0 to be 6"),
        ([A.astype(np.float64), B, C], "holds float64, but f32 takes float32"),
        ([A.astype(np.complex64), B, C], "does not hold plain numbers"),
        ([to_bytes(A)[:-1], B, C], "takes 96 bytes, but the file holds 95"),
        ([to_bytes(A)[:40], B, C], "header is cut short"),
        ([b"1,2,3\n", B, C], "input0.npy: this is not a .npy file"),
    ],
)
def test_bad_arrays(run, arrays, message):
    assert message in run(Matmul(4, 5, None, "f32"), arrays, status=1)
