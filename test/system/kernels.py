"""Kernels in PTX and in AMD's LLVM IR, and running them with `heddle simulate`."""

import json

import numpy as np
from harness import heddle


def ptx(body, parameters="x y", target="sm_80", declarations=""):
    """Each parameter has 64 bits, and is in the register of its name."""
    names = parameters.split()
    loads = "".join(f".reg .b64 %{n};\nld.param.u64 %{n}, [{n}];\n" for n in names)
    return f""".version 8.3
.target {target}
.address_size 64
{declarations}
.visible .entry kernel({", ".join(f".param .u64 {name}" for name in names)}) {{
.reg .pred %p<4>;
.reg .b32 %thread, %block, %r<8>;
.reg .b64 %a<8>;
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
{loads}{body}
ret;
}}
"""


def amd(body, parameters="ptr addrspace(1) %x, ptr addrspace(1) %y"):
    return f"""target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global [128 x i32] poison, align 16
define amdgpu_kernel void @kernel({parameters}) {{
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  {body}
  ret void
}}
!0 = !{{!"amdgpu-synchronize-as", !"local"}}
!1 = !{{!"amdgpu-synchronize-as", !"global"}}
"""


def find_line(code, text):
    return code[: code.index(text)].count("\n") + 1


class Simulator:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"

    def save(self, name, array):
        np.save(self.folder / f"{name}.npy", array)
        return self.folder / f"{name}.npy"

    def run(self, code, *arguments, flags=(), status=0, **options):
        """An option of None is left out."""
        is_amd = "amdgpu_kernel" in code
        self.path = self.folder / ("kernel.ll" if is_amd else "kernel.ptx")
        self.path.write_text(code)
        options = {"target": "gfx942" if is_amd else "sm_90a", "grid": 1, "block": 32} | options
        forms = [
            self.save(f"input{i}", argument) if isinstance(argument, np.ndarray) else argument
            for i, argument in enumerate(arguments)
        ]
        return heddle(
            "simulate",
            self.path,
            *(f"--{name}={value}" for name, value in options.items() if value is not None),
            *(f"--arg={form}" for form in forms),
            f"--output-dir={self.out}",
            *flags,
            status=status,
        )

    def report(self, code, *arguments, **options):
        done = self.run(code, *arguments, flags=["--json"], status=None, **options)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        wanted = (1, "wrong", False) if report["hazards"] else (0, "ok", True)
        assert (done.returncode, report["verdict"], report["ok"]) == wanted
        return report

    def hazards(self, code, *arguments, **options):
        return {hazard["kind"] for hazard in self.report(code, *arguments, **options)["hazards"]}

    def refusal(self, code, *arguments, status=1, **options):
        done = self.run(code, *arguments, status=status, **options)
        assert not self.out.exists()
        return done.stderr

    def result(self, name):
        return np.load(self.out / f"arg{name}.npy")


def zeros(*shape):
    return np.zeros(shape, np.int32)


def draw(*shape):
    return np.random.default_rng(shape).integers(-1000, 1000, shape, np.int32)
