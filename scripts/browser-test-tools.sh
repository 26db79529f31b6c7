# shellcheck shell=bash
# Finds the browser that tests the page of `heddle explain`, and installs it on
# Debian. Those tests are skipped where there is none.

if [[ -z ${HEDDLE_CHROMIUM:-} ]]; then
  # Without any font, Chromium lays out no text.
  has chromium || install_packages chromium fonts-dejavu-core
  HEDDLE_CHROMIUM=$(command -v chromium || true)
fi
export HEDDLE_CHROMIUM
