# shellcheck shell=sh
export PATH="$CONDA_PREFIX/opt/tutti/bin:$PATH"
