#!/usr/bin/env bash
# Makes an environment for CORELS in the given folder. It builds only against an older numpy.
set -euo pipefail
folder=${1:?usage: install_corels.sh FOLDER}

python3 -m venv "$folder"
pip="$folder/bin/pip"
"$pip" install --quiet "numpy==1.26.*" "cython<3" setuptools wheel
source=$(mktemp -d)
"$pip" download --quiet --no-deps --no-binary corels --no-build-isolation --dest "$source" corels==1.1.29
tar -xzf "$source"/corels-*.tar.gz -C "$source" --strip-components 1
"$folder/bin/cython" --cplus -3 "$source/corels/_corels.pyx"
"$pip" install --quiet --no-build-isolation "$source"
