# shellcheck shell=bash
# Set-up that the scripts share. Source it from the repository's root.

has() { command -v "$1" >/dev/null; }
as_root() { if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi; }
update_package_lists() { as_root apt-get update -qq; }

# Installs those of the Debian packages that are missing. Elsewhere it does
# nothing, and CMake names whatever it cannot find.
install_packages() {
  has apt-get || return 0
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing ${missing[*]}" >&2
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes a virtual environment, by default build/venv, hold the packages of a
# requirements file.
install_python_packages() {
  local venv=${2:-build/venv}
  local stamp="$venv/${1//\//-}"
  cmp -s "$1" "$stamp" && return 0
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$1"
  cp "$1" "$stamp"
}

# Gets NVIDIA's own wheel of ptxas if the machine has no CUDA toolkit.
use_ptxas() {
  if has ptxas || [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/ptxas ]]; then return 0; fi
  install_python_packages scripts/ptxas-requirements.txt
  CUDA_HOME=$(echo "$PWD"/build/venv/lib/python*/site-packages/nvidia/cu13)
  export CUDA_HOME
}
