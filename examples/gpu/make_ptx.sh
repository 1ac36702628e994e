#!/usr/bin/env bash
# Compiles CUDA files to the PTX beside them. Only this needs nvcc and clang: make_ptx.sh *.cu
set -euo pipefail
for source in "$@"; do
  ptx=${source%.cu}.ptx
  if grep -q __attribute__ "$source"; then
    clang-14 -x cuda --cuda-device-only --cuda-gpu-arch=sm_20 -nocudainc -nocudalib \
      -Wno-unknown-cuda-version -O2 -S "$source" -o "$ptx"
  else
    nvcc -arch=sm_80 -ptx "$source" -o "$ptx"
  fi
done
