"""Ways of writing a matmul, and things around it, beyond the property test's."""

import pytest
from harness import Matmul, count, heddle, verify

A, B, C = "tensor<40x48xf16>", "tensor<48x56xf16>", "tensor<40x56xf32>"
HALF = "tensor<40x56xf16>"
PRODUCT = f"%m = linalg.matmul ins(%a, %b : {A}, {B}) outs(%c : {C}) -> {C}"
EACH = "affine_map<(i, j) -> (i, j)>"


def function(body, result=C, extra=""):
    return f"""func.func @f(%a: {A}, %b: {B}, %c: {C}{extra}) -> {result} {{
      {body}
      return %r : {result}
    }}"""


def epilogue(body, element="f32", extra=""):
    result = f"tensor<40x56x{element}>"
    generic = f"""{PRODUCT}
      %e = tensor.empty() : {result}
      %r = linalg.generic {{indexing_maps = [{EACH}, {EACH}],
          iterator_types = ["parallel", "parallel"]}} ins(%m : {C}) outs(%e : {result}) {{
      ^bb0(%x: f32, %unused: {element}):
        {body}
        linalg.yield %y : {element}
      }} -> {result}"""
    return function(generic, result, extra)


def on_buffers(a, b, c, before="", after="", arguments=None):
    arguments = arguments or f"%a: {a}, %b: {b}, %c: {c}"
    return f"""func.func @f({arguments}) {{
      {before}
      linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
      {after}
      return
    }}"""


def named(op, a, b, c):
    a, b, c = f"memref<{a}xf16>", f"memref<{b}xf16>", f"memref<{c}xf32>"
    return on_buffers(a, b, c).replace("linalg.matmul", op)


ONE_KERNEL = {
    "boolean result": epilogue(
        "%zero = arith.constant 0.0 : f32\n%y = arith.cmpf ogt, %x, %zero : f32", "i1"
    ),
    "scalar argument": epilogue("%y = arith.divf %alpha, %x : f32", extra=", %alpha: f32"),
    "quantised": epilogue(
        """%scale = arith.constant 100.0 : f32
        %scaled = arith.mulf %x, %scale : f32
        %y = arith.fptosi %scaled : f32 to i32""",
        "i32",
    ),
    "causal mask": epilogue(
        """%i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %hidden = arith.cmpi ult, %i, %j : index
        %least = arith.constant 0xFF800000 : f32
        %y = arith.select %hidden, %least, %x : f32"""
    ),
    "cast on tensors": function(f"{PRODUCT}\n%r = arith.truncf %m : {C} to {HALF}", HALF),
    "broadcast bias": function(
        f"""{PRODUCT}
        %e = tensor.empty() : {C}
        %wide = linalg.broadcast ins(%bias : tensor<56xf32>) outs(%e : {C}) dimensions = [0]
        %r = linalg.add ins(%m, %wide : {C}, {C}) outs(%e : {C}) -> {C}""",
        extra=", %bias: tensor<56xf32>",
    ),
    "i4 inputs": str(Matmul(40, 56, 48, "i4", "i32")),
    "booleans": on_buffers("memref<40x3xi1>", "memref<3x56xi1>", "memref<40x56xi1>"),
    "batch": named("linalg.batch_matmul", "3x40x48", "3x48x56", "3x40x56"),
    "matvec": named("linalg.matvec", "140x48", "48", "140"),
    "strided": on_buffers(
        "memref<40x48xf16, strided<[1, 64], offset: 8>>",
        "memref<48x56xf16, strided<[130, 2]>>",
        "memref<40x56xf32, strided<[?, ?], offset: ?>>",
    ),
    "stack temporary": on_buffers(
        "memref<40x48xf16>",
        "memref<48x56xf16>",
        "memref<40x56xf32>",
        arguments="%a: memref<40x48xf16>, %b: memref<48x56xf16>, %out: memref<40x56xf32>",
        before="""%c = memref.alloca() : memref<40x56xf32>
        linalg.copy ins(%out : memref<40x56xf32>) outs(%c : memref<40x56xf32>)""",
        after="linalg.abs ins(%c : memref<40x56xf32>) outs(%out : memref<40x56xf32>)",
    ),
}
IN_A_LOOP = function(f"""%zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %three = arith.constant 3 : index
    %r = scf.for %i = %zero to %three step %one iter_args(%sum = %c) -> {C} {{
      {PRODUCT.replace("%c :", "%sum :")}
      scf.yield %m : {C}
    }}""")
CHAIN = function(
    f"""{PRODUCT}
    %h = arith.truncf %m : {C} to {HALF}
    %r = linalg.matmul ins(%h, %w : {HALF}, tensor<56x56xf16>) outs(%c : {C}) -> {C}""",
    extra=", %w: tensor<56x56xf16>",
)
SCALED_INPUT = function(
    f"%twice = arith.addf %a, %a : {A}\n" + PRODUCT.replace("%m", "%r").replace("%a", "%twice")
)


@pytest.mark.parametrize("name", ONE_KERNEL)
def test_becomes_one_kernel(name):
    scheduled = heddle("apply", "-", "--schedule=auto", stdin=ONE_KERNEL[name]).stdout
    assert "linalg." not in scheduled
    assert scheduled.count("gpu.func") == 1 + ("_general" in scheduled)
    assert verify(ONE_KERNEL[name], "--schedule=auto")["max_error"] is not None


@pytest.mark.parametrize(
    ("payload", "launches"), [(IN_A_LOOP, 4), (CHAIN, 2), (SCALED_INPUT, 2)], ids=range(3)
)
def test_several_launches(payload, launches):
    assert "linalg." not in heddle("apply", "-", "--schedule=auto", stdin=payload).stdout
    report = verify(payload, "--schedule=auto")
    assert report["blocks_run"] >= launches and count(report, "mma.sync") > 0


def test_a_chosen_function_brings_its_callees():
    caller = function(f"%r = call @f(%a, %b, %c) : ({A}, {B}, {C}) -> {C}").replace("@f", "@g", 1)
    report = verify(
        function(PRODUCT.replace("%m", "%r")) + caller, "--schedule=auto", "--function=g"
    )
    assert count(report, "mma.sync") > 0


def test_an_epilogue_that_shrinks_results_shrinks_the_tolerance(tmp_path):
    def scaled_by(factor):
        return epilogue(f"%k = arith.constant {factor} : f32\n%y = arith.mulf %x, %k : f32")

    wrong = tmp_path / "wrong.mlir"
    wrong.write_text(scaled_by("1.01e-9"))
    assert not verify(scaled_by("1.0e-9"), "--against", wrong, status=1)["ok"]
