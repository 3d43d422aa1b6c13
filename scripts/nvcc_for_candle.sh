#!/usr/bin/env bash
# The nvcc that Candle's build calls. It leaves out the kernels for quantised weights, convolutions and
# sorting. Falsum uses none, and they would take most of the time and link CUDA's run-time library.
set -euo pipefail

source=${!#}
previous=
for argument; do
  case $previous in
    -o) object=$argument ;;
    --output-directory) folder=$argument ;;
  esac
  previous=$argument
done

case " $* " in
  *" -c "*) cc -c -x c /dev/null -o "$object" ;;
  */quantized.cu" " | */conv.cu" " | */sort.cu" ") : >"$folder/$(basename "$source" .cu).ptx" ;;
  # For PTX, g++ only finds the headers, so any version serves. As GNU's, glibc's headers from 2.42 on declare
  # an rsqrt that clashes with CUDA 13.0's.
  *" --ptx "*) exec "$FALSUM_NVCC" -allow-unsupported-compiler -Xcompiler -U_GNU_SOURCE,-D_DEFAULT_SOURCE "$@" ;;
  *) exec "$FALSUM_NVCC" "$@" ;;
esac
