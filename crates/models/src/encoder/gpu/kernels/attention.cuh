// What both attention kernels share. A block takes QUERIES queries of one head of one sequence, and walks
// its keys a tile at a time, so that the scores never reach memory (FlashAttention; Dao et al. 2022).
#pragma once

#include "pack.cuh"

constexpr int QUERIES = 64;

// The grid is sequences × heads × tiles of queries. A row of `joined` holds a token's queries, already
// scaled, then its keys, then its values.
template <typename T, int SIZE> struct Attention {
    T *output;
    const T *query_rows, *key_rows, *value_rows;
    const float *query_bias;
    // By query − key, or null. The table of a head runs from 1 − reach to reach − 1.
    const float *distance_bias;
    int keys, queries, first_query, output_stride, stride;

    __device__ Attention(T *context, const T *joined, const float *biases, const float *distances,
                         const int *starts, int reach, bool only_first) {
        const int sequence = blockIdx.x, head = blockIdx.y, start = starts[sequence];
        keys = starts[sequence + 1] - start;
        queries = only_first ? 1 : keys;
        first_query = blockIdx.z * QUERIES;
        output_stride = gridDim.y * SIZE;
        stride = 3 * output_stride;
        output = context + size_t(only_first ? sequence : start) * output_stride + head * SIZE;
        query_rows = joined + size_t(start) * stride + head * SIZE;
        key_rows = query_rows + output_stride;
        value_rows = key_rows + output_stride;
        query_bias = biases + head * SIZE;
        distance_bias = distances ? distances + head * (2 * reach - 1) + reach - 1 : nullptr;
    }

    // N features of a query. One past the last repeats it, and is never stored.
    template <int N> __device__ Pack<float, N> query(int index, int feature) const {
        auto values = load<N>(query_rows + size_t(min(index, queries - 1)) * stride + feature);
        const auto bias = load<N>(query_bias + feature);
        for (int i = 0; i < N; i++) values.at[i] += bias.at[i];
        return values;
    }

    __device__ float score(float product, int query, int key) const {
        if (key >= keys) return -INFINITY;
        return distance_bias ? product + distance_bias[min(query, queries - 1) - key] : product;
    }

    // Copies keys and values to shared memory. One past the last repeats it, and gets no weight.
    template <typename Shared, int KEYS, int WIDTH>
    __device__ void fetch(Shared (&key_tile)[KEYS][WIDTH], Shared (&value_tile)[KEYS][WIDTH], int first_key) const {
        constexpr int N = 16 / sizeof(Shared);
        const auto copy = [](Shared *to, const T *from) {
            if constexpr (sizeof(Shared) == sizeof(T)) *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(from);
            else store(to, load<N>(from));
        };
        __syncthreads();
#pragma unroll
        for (int round = 0; round < KEYS * SIZE / (THREADS * N); round++) {
            const int at = (round * THREADS + threadIdx.x) * N, key = at / SIZE, feature = at % SIZE;
            const size_t from = size_t(min(first_key + key, keys - 1)) * stride + feature;
            copy(&key_tile[key][feature], key_rows + from);
            copy(&value_tile[key][feature], value_rows + from);
        }
        __syncthreads();
    }
};

// One query's softmax so far (Milakov and Gimelshein 2018). Its scores are spread over LANES lanes.
template <int LANES> struct Softmax {
    float highest = -INFINITY, sum = 0;

    // Turns scores into weights, and returns the factor by which the earlier weights shrink.
    template <int N> __device__ float weigh(float (&scores)[N]) {
        const float earlier = highest;
        for (const float score : scores) highest = fmaxf(highest, score);
        highest = max_among<LANES>(highest);
        const float factor = __expf(earlier - highest);
        sum *= factor;
        for (float &score : scores) sum += score = __expf(score - highest);
        return factor;
    }

    __device__ float total() const { return sum_among<LANES>(sum); }
};
