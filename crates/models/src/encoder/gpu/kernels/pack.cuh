// Wide loads and stores, and reductions among a warp's lanes.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int WARP = 32;
constexpr int THREADS = 128;
// 16 bytes in half precision, which is the widest access.
constexpr int PACK = 8;

template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
    T at[N];
};

template <int N, typename T> __device__ Pack<float, N> load(const T *from) {
    const auto stored = *reinterpret_cast<const Pack<T, N> *>(from);
    Pack<float, N> values;
#pragma unroll
    for (int i = 0; i < N; i++) values.at[i] = float(stored.at[i]);
    return values;
}

template <int N, typename T> __device__ void store(T *to, const Pack<float, N> &values) {
    Pack<T, N> stored;
#pragma unroll
    for (int i = 0; i < N; i++) stored.at[i] = T(values.at[i]);
    *reinterpret_cast<Pack<T, N> *>(to) = stored;
}

// Among each LANES consecutive lanes. The whole warp must call these.
template <int LANES> __device__ float sum_among(float value) {
    for (int step = 1; step < LANES; step *= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

template <int LANES> __device__ float max_among(float value) {
    for (int step = 1; step < LANES; step *= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, step));
    return value;
}
