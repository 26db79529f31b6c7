# shellcheck shell=bash
# Finds what the launcher's tests use in place of a GPU machine, and installs it
# on Debian. Those tests are skipped where a variable stays unset.

export HEDDLE_CUDA_INCLUDE=${HEDDLE_CUDA_INCLUDE:-${CUDA_HOME:-/usr/local/cuda}/include}
has apt-get || return 0

# Only the headers: installing the package would bring the whole ROCm runtime.
if [[ -z ${HEDDLE_HIP_INCLUDE:-} ]]; then
  if [[ ! -d build/hip/usr/include ]]; then
    mkdir -p build/hip
    apt-cache show libamdhip64-dev &>/dev/null || update_package_lists
    (cd build/hip && apt-get download -qq libamdhip64-dev 2>/dev/null && dpkg-deb -x ./*.deb .)
  fi
  export HEDDLE_HIP_INCLUDE=$PWD/build/hip/usr/include
fi

# Debian's PyTorch is built for the CPU, and so far smaller than PyPI's.
if [[ -z ${HEDDLE_TORCH_PYTHON:-} ]]; then
  install_packages python3-torch python3-venv
  [[ -d build/torch-venv ]] || /usr/bin/python3 -m venv --system-site-packages build/torch-venv
  install_python_packages test/runtime/requirements.txt build/torch-venv
  export HEDDLE_TORCH_PYTHON=$PWD/build/torch-venv/bin/python
fi
