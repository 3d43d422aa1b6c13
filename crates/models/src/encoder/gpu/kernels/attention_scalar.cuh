// Attention in f32 multiply-adds: for f32, and for half precision before compute capability 8.0.
#pragma once

#include "attention.cuh"

// Eight lanes share four queries. Each lane scores every eighth key, and then mixes an eighth of the features.
template <typename T, int SIZE> __device__ void attend_in_scalars(const Attention<T, SIZE> &work) {
    constexpr int LANES = 8, ROWS = 4, KEYS = 32, N = 4, PARTS = SIZE / (LANES * N);
    // A row's spare pack puts the next row in other banks.
    __shared__ __align__(16) float queries[QUERIES][SIZE + N], keys[KEYS][SIZE + N], values[KEYS][SIZE + N],
        weights[QUERIES][KEYS + LANES];
    const int lane = threadIdx.x % LANES, warp_row = threadIdx.x / WARP * (WARP / LANES * ROWS);
    const auto row = [&](int r) { return warp_row + r * (WARP / LANES) + threadIdx.x % WARP / LANES; };
    const bool has_queries = work.first_query + warp_row < work.queries;
    for (int at = threadIdx.x * N; at < QUERIES * SIZE; at += THREADS * N)
        store(&queries[at / SIZE][at % SIZE], work.template query<N>(work.first_query + at / SIZE, at % SIZE));

    Softmax<LANES> softmax[ROWS];
    Pack<float, N> mixed[ROWS][PARTS] = {};
    for (int first_key = 0; first_key < work.keys; first_key += KEYS) {
        work.fetch(keys, values, first_key);
        if (!has_queries) continue;
        float scores[ROWS][KEYS / LANES] = {};
#pragma unroll 4
        for (int feature = 0; feature < SIZE; feature += N)
            for (int k = 0; k < KEYS / LANES; k++) {
                const auto key = load<N>(&keys[k * LANES + lane][feature]);
                for (int r = 0; r < ROWS; r++) {
                    const auto query = load<N>(&queries[row(r)][feature]);
                    for (int i = 0; i < N; i++) scores[r][k] += query.at[i] * key.at[i];
                }
            }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            for (int k = 0; k < KEYS / LANES; k++)
                scores[r][k] = work.score(scores[r][k], work.first_query + row(r), first_key + k * LANES + lane);
            const float factor = softmax[r].weigh(scores[r]);
            for (auto &part : mixed[r])
                for (float &value : part.at) value *= factor;
            for (int k = 0; k < KEYS / LANES; k++) weights[row(r)][k * LANES + lane] = scores[r][k];
        }
        __syncwarp();
#pragma unroll 2
        for (int key = 0; key < KEYS; key += N)
            for (int r = 0; r < ROWS; r++) {
                const auto weight = load<N>(&weights[row(r)][key]);
                for (int k = 0; k < N; k++)
                    for (int part = 0; part < PARTS; part++) {
                        const auto value = load<N>(&values[key + k][(part * LANES + lane) * N]);
                        for (int i = 0; i < N; i++) mixed[r][part].at[i] += weight.at[k] * value.at[i];
                    }
            }
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const float total = softmax[r].total();
        const int query = work.first_query + row(r);
        if (query >= work.queries) continue;
        for (int part = 0; part < PARTS; part++) {
            for (float &value : mixed[r][part].at) value /= total;
            store(work.output + size_t(query) * work.output_stride + (part * LANES + lane) * N, mixed[r][part]);
        }
    }
}
