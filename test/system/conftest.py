"""Settings that must come before any test imports NumPy or PyTorch."""

import os

# The tests already use every core, and idle BLAS threads spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
