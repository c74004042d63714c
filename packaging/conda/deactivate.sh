# shellcheck shell=sh
PATH=$(printf %s "$PATH" | tr : '\n' | grep -vxF "$CONDA_PREFIX/opt/tutti/bin" | paste -sd :)
