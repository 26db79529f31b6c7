"""Runs the tools, and writes matmul payloads in their many forms."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = ROOT / "build/bin/heddle"
LAUNCH = ROOT / "build/bin/heddle-launch"


def execute(command, stdin=None, status=0, env=None):
    """A status of None allows any."""
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        timeout=600,
        check=False,
    )
    assert status in (None, done.returncode), f"{command}\n{done.stderr}\n{stdin}"
    return done


def heddle(*arguments, **options):
    return execute([HEDDLE, *arguments], **options)


def make_bundle(payload, folder, *flags):
    heddle(
        "apply", "-", "--schedule=auto", "--emit=bundle", "-o", folder, *flags, stdin=str(payload)
    )
    return folder


def stand_in(**settings):
    """The environment in which test/runtime/StandIn.cpp is the GPU's driver."""
    environment = {f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}
    return environment | {"LD_LIBRARY_PATH": str(ROOT / "build/test/drivers")}


def verify(payload, *arguments, status=0):
    done = heddle("verify", "-", "--json", *arguments, stdin=str(payload), status=status)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def knobs(**values):
    return [f"--set={name}={value}" for name, value in values.items()]


def count(report, prefix):
    return sum(n for name, n in report["instructions"].items() if name.startswith(prefix))


@dataclass
class Matmul:
    """A size of None is dynamic. `inputs` may be u8, which is i8 extended unsigned."""

    m: int | None
    n: int | None
    k: int | None
    inputs: str = "f16"
    acc: str = "f32"
    container: str = "tensor"
    form: str = "matmul"
    transposed: str = ""
    fill: bool = False
    # The type that relu(sum + bias) is cast to; None for no epilogue.
    epilogue: str | None = None

    def dims(self, operand):
        dims = {"a": "mk", "b": "kn", "c": "mn", "bias": "n", "out": "mn"}[operand]
        return dims[::-1] if operand in list(self.transposed) else dims

    def element(self, operand):
        types = {"c": self.acc, "bias": self.acc, "out": self.epilogue}
        return types.get(operand, self.inputs).replace("u8", "i8")

    def type(self, operand):
        sizes = "".join(f"{getattr(self, d)}x" for d in self.dims(operand)).replace("None", "?")
        return f"{self.container}<{sizes}{self.element(operand)}>"

    def maps(self, loops, *operands):
        maps = (f"affine_map<({loops}) -> ({', '.join(self.dims(o))})>" for o in operands)
        return f"indexing_maps = [{', '.join(maps)}]"

    def result(self, name, operand):
        """The text before and after an op that writes `operand`."""
        if self.container == "memref":
            return "", ""
        return f"%{name} = ", f" -> {self.type(operand)}"

    def allocate(self, operand):
        sizes = ", ".join(f"%{d}" for d in self.dims(operand) if getattr(self, d) is None)
        op = "tensor.empty" if self.container == "tensor" else "memref.alloc"
        return f"%{operand} = {op}({sizes}) : {self.type(operand)}"

    def cast(self, value, source, target):
        if source == target:
            return f"arith.bitcast {value} : {source} to {target}"
        widens = int(source.lstrip("bfiu")) < int(target.lstrip("bfiu"))
        if "f" in source:
            op = "extf" if widens else "truncf"
        else:
            op = ("extui" if source == "u8" else "extsi") if widens else "trunci"
        return f"arith.{op} {value} : {source.replace('u8', 'i8')} to {target}"

    def product(self, init):
        before, after = self.result("sum", "c")
        maps = self.maps("m, n, k", "a", "b", "c")
        operands = (
            f"ins(%a, %b : {self.type('a')}, {self.type('b')}) outs({init} : {self.type('c')})"
        )
        if self.form != "generic":
            cast = "{cast = #linalg.type_fn<cast_unsigned>}" if self.inputs == "u8" else ""
            return f"{before}linalg.{self.form} {maps} {cast} {operands}{after}"
        x, y, kind = "%x", "%y", "f" if "f" in self.acc else "i"
        casts = ""
        if self.inputs != self.acc:
            casts = "\n".join(f"{v}w = {self.cast(v, self.inputs, self.acc)}" for v in (x, y))
            x, y = "%xw", "%yw"
        return f"""{before}linalg.generic {{{maps},
    iterator_types = ["parallel", "parallel", "reduction"]}} {operands} {{
  ^bb0(%x: {self.element("a")}, %y: {self.element("b")}, %z: {self.acc}):
    {casts}
    %p = arith.mul{kind} {y}, {x} : {self.acc}
    %s = arith.add{kind} %p, %z : {self.acc}
    linalg.yield %s : {self.acc}
  }}{after}"""

    def bias_relu(self, sums):
        before, after = self.result("relu", "out")
        add, maximum = ("addf", "maximumf") if "f" in self.acc else ("addi", "maxsi")
        return f"""{before}linalg.generic {{{self.maps("m, n", "c", "bias", "out")},
    iterator_types = ["parallel", "parallel"]}}
    ins({sums}, %bias : {self.type("c")}, {self.type("bias")}) outs(%out : {self.type("out")}) {{
  ^bb0(%x: {self.acc}, %y: {self.acc}, %z: {self.epilogue}):
    %s = arith.{add} %x, %y : {self.acc}
    %r = arith.{maximum} %s, %zero : {self.acc}
    %t = {self.cast("%r", self.acc, self.epilogue)}
    linalg.yield %t : {self.epilogue}
  }}{after}"""

    def arguments(self):
        on_tensors = self.container == "tensor"
        names = ["a", "b"]
        if not self.fill or not (on_tensors or self.epilogue):
            names.append("c")
        if self.epilogue:
            names += ["bias"] if on_tensors else ["bias", "out"]
        return names

    def __str__(self):
        on_tensors = self.container == "tensor"
        lines = [f"%zero = arith.constant {'0.0' if 'f' in self.acc else '0'} : {self.acc}"]
        for dim, operand in (("m", "a"), ("n", "b")):
            lines.append(f"%i{dim} = arith.constant {self.dims(operand).index(dim)} : index")
            lines.append(
                f"%{dim} = {self.container}.dim %{operand}, %i{dim} : {self.type(operand)}"
            )
        if "c" not in self.arguments():
            lines.append(self.allocate("c"))
        if self.fill:
            before, after = self.result("zeros", "c")
            lines.append(
                f"{before}linalg.fill ins(%zero : {self.acc}) outs(%c : {self.type('c')}){after}"
            )
        lines.append(self.product("%zeros" if self.fill and on_tensors else "%c"))
        value, returned = "%sum", self.type("c")
        if self.epilogue:
            if on_tensors:
                lines.append(self.allocate("out"))
            lines.append(self.bias_relu("%sum" if on_tensors else "%c"))
            value, returned = "%relu", self.type("out")
        lines.append(f"return {value} : {returned}" if on_tensors else "return")
        arguments = ", ".join(f"%{name}: {self.type(name)}" for name in self.arguments())
        signature = f"func.func @matmul({arguments})" + (f" -> {returned}" if on_tensors else "")
        return signature + " {\n  " + "\n  ".join(lines) + "\n}\n"
