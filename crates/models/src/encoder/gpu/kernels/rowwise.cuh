// The steps between the matrix products. Each is bound by memory, and so makes one trip through it.
#pragma once

#include "pack.cuh"

// The layer norm of input + bias + residual, a warp to a row. `vectors` holds the bias, the scale and the
// shift. The second and third readings of a row come from the first-level cache.
template <typename T, int N>
__device__ void add_norm(T *output, const T *input, const T *residual, const float *vectors, int rows,
                         int features, float epsilon) {
    const int row = (blockIdx.x * THREADS + threadIdx.x) / WARP, first = threadIdx.x % WARP * N;
    if (row >= rows) return;
    const size_t start = size_t(row) * features;
    const auto added = [&](int at) {
        auto sum = load<N>(input + start + at);
        const auto kept = load<N>(residual + start + at), bias = load<N>(vectors + at);
        for (int i = 0; i < N; i++) sum.at[i] += bias.at[i] + kept.at[i];
        return sum;
    };
    float sum = 0, squares = 0;
    for (int at = first; at < features; at += WARP * N)
        for (const float value : added(at).at) sum += value;
    const float mean = sum_among<WARP>(sum) / features;
    for (int at = first; at < features; at += WARP * N)
        for (const float value : added(at).at) squares += (value - mean) * (value - mean);
    const float factor = rsqrtf(sum_among<WARP>(squares) / features + epsilon);
    for (int at = first; at < features; at += WARP * N) {
        auto values = added(at);
        const auto scale = load<N>(vectors + features + at), shift = load<N>(vectors + 2 * features + at);
        for (int i = 0; i < N; i++) values.at[i] = (values.at[i] - mean) * factor * scale.at[i] + shift.at[i];
        store(output + start + at, values);
    }
}

// In the order of the Rust enum.
enum class Activation { Identity, Gelu, ApproximateGelu, Relu, Tanh };

// GELU and its approximation are those of Hendrycks and Gimpel (2016).
__device__ inline float activated(float x, Activation activation) {
    constexpr float ROOT_OF_HALF = 0.70710678f, ROOT_OF_TWO_OVER_PI = 0.79788456f;
    switch (activation) {
    case Activation::Gelu: return 0.5f * x * (1 + erff(x * ROOT_OF_HALF));
    case Activation::ApproximateGelu: return 0.5f * x * (1 + tanhf(ROOT_OF_TWO_OVER_PI * (x + 0.044715f * x * x * x)));
    case Activation::Relu: return fmaxf(x, 0);
    case Activation::Tanh: return tanhf(x);
    default: return x;
    }
}

// The activation of input + bias, a block to a row.
template <typename T, int N>
__device__ void activate(T *output, const T *input, const float *bias, int features, Activation activation) {
    const size_t start = size_t(blockIdx.x) * features;
    for (int at = threadIdx.x * N; at < features; at += THREADS * N) {
        auto values = load<N>(input + start + at);
        const auto added = load<N>(bias + at);
#pragma unroll
        for (int i = 0; i < N; i++) values.at[i] = activated(values.at[i] + added.at[i], activation);
        store(output + start + at, values);
    }
}

// The mean or the maximum over a sequence's tokens, a thread to a feature.
template <typename T>
__device__ void pool(float *output, const T *states, const int *starts, const int *pooled_from, int features,
                     bool takes_max) {
    const int sequence = blockIdx.x, feature = blockIdx.y * THREADS + threadIdx.x;
    if (feature >= features) return;
    const int first = starts[sequence] + pooled_from[sequence], end = starts[sequence + 1];
    float sum = 0, highest = -INFINITY;
#pragma unroll 8
    for (int token = first; token < end; token++) {
        const float value = float(states[size_t(token) * features + feature]);
        sum += value;
        highest = fmaxf(highest, value);
    }
    // fmaxf drops a NaN, which must reach the caller's check.
    output[size_t(sequence) * features + feature] = takes_max && !isnan(sum) ? highest : sum / (end - first);
}
