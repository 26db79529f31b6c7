"""Fixtures that several files use."""

import pytest
from harness import verify
from kernels import Simulator


@pytest.fixture
def sim(tmp_path):
    return Simulator(tmp_path)


@pytest.fixture
def against(tmp_path):
    def check(payload, program, *flags, status=1):
        path = tmp_path / "program.mlir"
        path.write_text(str(program))
        return verify(payload, "--against", path, *flags, status=status)

    return check
