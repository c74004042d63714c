#!/usr/bin/env bash
set -euo pipefail

# A prefix of its own lets it share an environment with the MPI that conda's other packages depend on.
home=$PREFIX/opt/tutti
# shellcheck disable=SC2086 # CMAKE_ARGS is a list of words.
cmake -S . -B build/conda -G Ninja ${CMAKE_ARGS:-} -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DTUTTI_GFORTRAN="$FC"
cmake --build build/conda --parallel "$CPU_COUNT"
cmake --install build/conda --prefix "$home"

mkdir -p "$PREFIX"/bin "$PREFIX"/etc/conda/{activate,deactivate}.d
ln -s ../opt/tutti/bin/tutti "$PREFIX/bin/tutti"
cp "$RECIPE_DIR/activate.sh" "$PREFIX/etc/conda/activate.d/tutti.sh"
cp "$RECIPE_DIR/deactivate.sh" "$PREFIX/etc/conda/deactivate.d/tutti.sh"
