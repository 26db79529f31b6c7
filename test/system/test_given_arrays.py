"""verify and regress with the user's own arrays, sizes and limits."""

import json
import re

import numpy as np
import pytest
from graph import Graph, rounded
from harness import Matmul, heddle, verify
from layers import count_products
from test_verdicts import NAN, elementwise
from twins import last_place_of_a_cache, linear
from verdicts import AUTO, assert_verdict


def test_a_position_out_of_range_is_no_crash(files):
    arrays = [np.zeros((64, 8), "f2"), np.ones((1, 8), "f2"), np.array(64)]
    report = verify(last_place_of_a_cache(False), AUTO, *files(arrays), status=1)
    assert_verdict(report, "inconclusive", "tensor.insert_slice")


RNG = np.random.default_rng(0)
A, B = (RNG.standard_normal(shape).astype("f2") for shape in [(24, 40), (40, 16)])
C = RNG.standard_normal((24, 16)).astype("f4")
D = A.astype("f8") @ B + C
SMALL = Matmul(24, 16, 40)


def one_off(array):
    array = array.copy()
    array.flat[-1] += 1
    return array


@pytest.fixture
def files(tmp_path):
    def save(inputs=(), expected=()):
        flags = []
        for flag, arrays in (("input", inputs), ("expected", expected)):
            for index, array in enumerate(arrays):
                path = tmp_path / f"{flag}{index}.npy"
                path.write_bytes(array) if isinstance(array, bytes) else np.save(path, array)
                flags.append(f"--{flag}={path}")
        return flags

    return save


def test_inputs_give_the_dynamic_sizes(files):
    report = verify(Matmul(None, None, None), AUTO, *files([A, B, C]))
    assert_verdict(report, "ok")
    assert report["launches"] == 1


def test_inputs_reach_what_random_data_does_not(files, against):
    payload = elementwise("%y = arith.addf %x0, %x0 : T")
    twin = elementwise(
        "%rare = arith.constant 12345.0 : T",
        "%is_rare = arith.cmpf oeq, %x0, %rare : T",
        "%twice = arith.addf %x0, %x0 : T",
        "%y = arith.select %is_rare, %x0, %twice : T",
    )
    x = payload.inputs[0].array.copy()
    assert_verdict(against(payload, twin, *files([x]), status=0), "ok")
    x[3, 5] = 12345
    report = against(payload, twin, *files([x]))
    assert_verdict(report, "wrong")
    assert report["max_error"] == 12345


def test_inputs_that_show_nothing_are_inconclusive(files):
    for arrays in ([0 * A, B, 0 * C], [np.full_like(A, np.nan), B, C]):
        assert_verdict(verify(SMALL, AUTO, *files(arrays), status=1), "inconclusive")


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f4", "f2"])
def test_expected_floats_of_any_width(dtype, files):
    assert_verdict(verify(SMALL, AUTO, *files([A, B, C], [D.astype(dtype)])), "ok")
    report = verify(SMALL, AUTO, *files([A, B, C], [one_off(D).astype(dtype)]), status=1)
    assert_verdict(report, "wrong")
    assert report["max_error"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("dtype", ["i2", "i8", "f8"])
def test_expected_integers_of_any_type(dtype, files):
    payload, inputs = Matmul(24, 16, 40, "i8", "i32", fill=True), [A.astype("i1"), B.astype("i1")]
    sums = (inputs[0].astype("i8") @ inputs[1]).astype(dtype)
    assert_verdict(verify(payload, AUTO, *files(inputs, [sums])), "ok")
    assert_verdict(verify(payload, AUTO, *files(inputs, [one_off(sums)]), status=1), "wrong")


def test_an_exact_answer_allows_for_the_payloads_own_rounding(files):
    g = Graph(m=8, k=64, n=64)
    x = g.input("mk", "bf16")
    exact = x.array.astype("f8")
    for _ in range(3):
        weights = g.input("kn", "bf16", rounded(g.rng.standard_normal((64, 64)) / 8, "bf16"))
        x, exact = g.cast(linear(g, x, weights), "bf16"), exact @ weights.array
    inputs = [value.array for value in g.inputs]
    assert_verdict(verify(g.returning(x), AUTO, *files(inputs, [exact])), "ok")
    assert_verdict(verify(g, AUTO, *files(inputs, [1.1 * exact]), status=1), "wrong")


def test_expected_arrays_check_the_payload_itself(files):
    assert_verdict(verify(SMALL, *files([A, B, C], [D])), "ok")
    assert_verdict(verify(SMALL, *files([A, B, C], [D - C]), status=1), "wrong")


def test_expected_arrays_check_kernels_with_no_reference(files):
    program = heddle("apply", "-", AUTO, stdin=str(Matmul(24, 16, 40, container="memref"))).stdout
    assert_verdict(verify(program, *files([A, B, C], [D])), "ok")
    assert_verdict(verify(program, *files([A, B, C], [one_off(D)]), status=1), "wrong")


WRITES_TWO = """!m = memref<24x16xf32>
func.func @f(%sum: !m, %x: !m, %square: !m) -> !m {
  %twice = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%twice : !m)
  linalg.add ins(%x, %twice : !m, !m) outs(%sum : !m)
  linalg.mul ins(%x, %x : !m, !m) outs(%square : !m)
  return %twice : !m
}"""


def test_expected_arrays_are_the_results_and_then_the_written_arguments(files):
    inputs, expected = [0 * C, C, 0 * C], [2 * C, 3 * C, C * C]
    assert_verdict(verify(WRITES_TWO, *files(inputs, expected)), "ok")
    for place in range(3):
        wrong = [one_off(x) if i == place else x for i, x in enumerate(expected)]
        assert_verdict(verify(WRITES_TWO, *files(inputs, wrong), status=1), "wrong")


def test_an_expected_nan_is_no_wildcard(files):
    expected = D.copy()
    expected[2, 3] = np.nan
    assert_verdict(verify(SMALL, AUTO, *files([A, B, C], [expected]), status=1), "wrong")


@pytest.mark.parametrize(
    ("inputs", "expected", "message"),
    [
        ([A, B], [], "3 arguments.*2 given"),
        ([A, B, C, C], [], "3 arguments.*4 given"),
        ([A.T, B, C], [], "argument 0 has type tensor<24x40xf16>, but its array is 40x24"),
        ([A.astype("f8"), B, C], [], "holds float64, but f16 takes float16"),
        ([b"1,2,3\n", B, C], [], "input0.npy: this is not a .npy file"),
        ([], [D], "--input"),
        ([A, B, C], [D, D], "--expected.*2 given"),
        ([A, B, C], [D.T], "16x24"),
        ([A, B, C], [D.ravel()], "384"),
        ([A, B, C], [D.astype("c8")], "does not hold plain numbers"),
        ([A, B, C], [b""], "expected0.npy: this is not a .npy file"),
    ],
)
def test_bad_arrays(inputs, expected, message, files):
    done = heddle("verify", "-", AUTO, *files(inputs, expected), stdin=str(SMALL), status=None)
    assert done.returncode in (1, 2) and re.search(message, done.stderr), done.stderr
    assert not done.stdout.startswith("ok")


def test_a_missing_file_is_named(files, tmp_path):
    flags = [*files([A, B, C]), "--expected", tmp_path / "lost.npy"]
    assert "lost.npy" in heddle("verify", "-", AUTO, *flags, stdin=str(SMALL), status=1).stderr


@pytest.fixture
def regress(tmp_path):
    def on(payload, *cases):
        """The names of the cases that pass, and all that was said."""
        (tmp_path / "payload.mlir").write_text(str(payload))
        shared = {"payload": "payload.mlir", "schedule": "auto"}
        (tmp_path / "suite.yaml").write_text(json.dumps({"cases": [shared | x for x in cases]}))
        done = heddle("regress", tmp_path / "suite.yaml", status=None)
        passed = re.findall(r"^ok +(\S+)", done.stdout, re.MULTILINE)
        assert (done.returncode == 0) == (len(passed) == len(cases)), done.stdout + done.stderr
        return passed, done.stdout + done.stderr

    return on


def test_a_suite_takes_arrays_from_beside_it(files, regress):
    files([A, B, C], [D, one_off(D)])
    case = {"verify": True, "inputs": [f"input{i}.npy" for i in range(3)]}
    passed, said = regress(
        Matmul(None, 16, 40),
        case | {"name": "inputs"},
        case | {"name": "right", "expected": ["expected0.npy"]},
        case | {"name": "wrong", "expected": ["expected1.npy"]},
        case | {"name": "lost", "expected": ["lost.npy"]},
    )
    assert passed == ["inputs", "right"] and "mismatch" in said and "lost.npy" in said


def test_expected_arrays_in_a_suite_are_never_ignored(files, regress):
    files([A, B, C], [one_off(D)])
    inputs = [f"input{i}.npy" for i in range(3)]
    assert not regress(SMALL, {"name": "c", "inputs": inputs, "expected": ["expected0.npy"]})[0]


def test_a_suite_takes_sizes(regress):
    case = {"verify": True, "limits": {"blocks_total": 1}}
    passed, said = regress(
        Matmul(None, None, None),
        case | {"name": "small", "sizes": [16, 32, 8]},
        case | {"name": "tall", "sizes": [2000, 32, 8]},
        case | {"name": "few", "sizes": [16, 32]},
    )
    assert passed == ["small"] and "blocks_total is" in said


def test_an_inconclusive_case_fails(regress):
    passed, said = regress(NAN, {"name": "c", "verify": True})
    assert not passed and "inconclusive" in said


def test_any_count_can_be_limited(regress):
    payload = Matmul(64, 64, 32, container="memref")
    report = verify(payload, AUTO)
    counts = {name: report[name] for name in ("launches", "blocks_run", "blocks_total")}
    counts |= {f"instructions.{name}": n for name, n in report["instructions"].items()}
    for name, sides in report["traffic"].items():
        counts |= {f"traffic.{name}.{side}": n for side, n in sides.items()}
    assert counts["traffic.arg0.read"] >= 64 * 32 * 2 and counts["traffic.arg2.written"]
    lower = {name: n - 1 for name, n in counts.items() if n}
    passed, said = regress(
        payload, {"name": "met", "limits": counts}, {"name": "missed", "limits": lower}
    )
    assert passed == ["met"]
    for name in lower:
        assert f"{name} is {counts[name]}," in said


def test_a_limit_on_a_family_of_instructions(regress):
    payload = Matmul(64, 64, 32)
    products = count_products(verify(payload, AUTO))
    passed, _ = regress(
        payload,
        {"name": "met", "limits": {"instructions.mma.sync": products}},
        {"name": "missed", "limits": {"instructions.mma.sync": products - 1}},
    )
    assert passed == ["met"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"limits": {"lunches": 1}}, "lunches"),
        ({"limits": {"traffic.arg0": 1 << 30}}, "traffic.arg0"),
        ({"limits": {"traffic.arg0.red": 1 << 30}}, "traffic.arg0.red"),
        ({"limits": {"traffic.arg7.read": 1 << 30}}, "traffic.arg7.read"),
        ({"limits": {"launches": "few"}}, "launches|few"),
        ({"sizes": ["many"]}, "sizes|many"),
        ({"sizes": [-4]}, "sizes|-4"),
        ({"inputs": {"a": "a.npy"}}, "inputs"),
    ],
)
def test_bad_keys(keys, message, regress):
    passed, said = regress(Matmul(None, 16, 16), {"name": "c", "verify": True} | keys)
    assert not passed and re.search(f"error: .*({message})", said), said


def test_a_case_may_expect_a_refusal(regress):
    too_large = {"schedule": "matmul_mma_sync", "set": {"stages": 16}}
    passed, said = regress(
        Matmul(512, 512, 1024),
        {"name": "refused", "refuses": "bytes of shared memory"} | too_large,
        {"name": "another-reason", "refuses": "registers"} | too_large,
        {"name": "accepted", "refuses": "bytes of shared memory"},
        {"name": "no-schedule", "schedule": "gone.mlir", "refuses": "cannot read"},
        {"name": "unread", "payload": "gone.mlir", "refuses": "cannot read"},
    )
    assert passed == ["refused"]
    assert "not a refusal with 'registers'" in said and "does not refuse" in said
    passed, said = regress(SMALL, {"name": "both", "refuses": "no", "verify": True})
    assert not passed and "excludes 'verify'" in said
