#!/usr/bin/env bash
# Gradescope runs this once, as /autograder/source/setup.sh, when it builds the image.
set -euo pipefail
cd "$(dirname "$0")"

if ! ls manual_bp-*.whl; then
    echo "The zip holds no manual-bp wheel; docs/grading.md says how to add it." >&2
    exit 1
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends python3-pip octave  # without .m files, drop octave

# Ubuntu 22.04 has Python 3.10, which is too old, so uv fetches a newer one.
python3 -m pip install --target ../uv uv
../uv/bin/uv venv --python ">=3.11,<3.14" ../venv
# Add any other package that your students may import.
../uv/bin/uv pip install --python ../venv --compile-bytecode ./manual_bp-*.whl pandas h5py
../venv/bin/manual-bp --version
