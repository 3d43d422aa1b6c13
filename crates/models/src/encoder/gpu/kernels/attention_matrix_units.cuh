// Attention in half precision on the matrix units, from compute capability 8.0. Which lane holds which
// element is fixed by the PTX ISA, under "Matrix Fragments for mma.m16n8k16".
#pragma once

#include <type_traits>

#include "attention.cuh"

template <typename T> __device__ unsigned pair(float low, float high) {
    unsigned bits;
    if constexpr (std::is_same_v<T, __half>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

// Adds a 16 × 16 matrix times a 16 × 8 one to the sums. A lane holds two columns of an upper and a lower row.
template <typename T>
__device__ void multiply_add(float *upper, float *lower, const unsigned (&left)[4], const unsigned (&right)[2]) {
#define MMA(TYPE)                                                                                           \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE ".f32 "                                      \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                   \
        : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])                                    \
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))
    if constexpr (std::is_same_v<T, __half>) MMA("f16");
    else MMA("bf16");
#undef MMA
}

// Loads a right-hand matrix that is stored row by row. Lanes 0 to 15 each name a row.
template <typename T> __device__ void load_rows(unsigned (&right)[2], const T *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(right[0]), "=r"(right[1])
                 : "r"(unsigned(__cvta_generic_to_shared(row)))
                 : "memory");
}

// A warp takes 16 queries. The weights stay in its registers, already laid out as a left-hand matrix.
template <typename T, int SIZE> __device__ void attend_on_matrix_units(const Attention<T, SIZE> &work) {
    constexpr int KEYS = 64, LANES = 4;
    __shared__ __align__(16) T keys[KEYS][SIZE + PACK], values[KEYS][SIZE + PACK];
    const int lane = threadIdx.x % WARP, group = lane / LANES, column = lane % LANES * 2;
    const int warp_query = work.first_query + threadIdx.x / WARP * 16;
    const auto query = [&](int half) { return warp_query + half * 8 + group; };
    unsigned queries[SIZE / 16][4];
#pragma unroll
    for (int step = 0; step < SIZE / 16; step++)
        for (int i = 0; i < 4; i++) {
            const auto two = work.template query<2>(query(i % 2), step * 16 + i / 2 * 8 + column);
            queries[step][i] = pair<T>(two.at[0], two.at[1]);
        }

    Softmax<LANES> softmax[2];
    float mixed[2][SIZE / LANES] = {};
    for (int first_key = 0; first_key < work.keys; first_key += KEYS) {
        work.fetch(keys, values, first_key);
        if (warp_query >= work.queries) continue;
        float scores[2][KEYS / LANES] = {};
#pragma unroll
        for (int eight = 0; eight < KEYS / 8; eight++)
#pragma unroll
            for (int step = 0; step < SIZE / 16; step++) {
                const auto *key = reinterpret_cast<const unsigned *>(&keys[eight * 8 + group][step * 16 + column]);
                multiply_add<T>(&scores[0][2 * eight], &scores[1][2 * eight], queries[step], {key[0], key[4]});
            }
#pragma unroll
        for (int half = 0; half < 2; half++) {
#pragma unroll
            for (int i = 0; i < KEYS / LANES; i++)
                scores[half][i] = work.score(scores[half][i], query(half), first_key + i / 2 * 8 + column + i % 2);
            const float factor = softmax[half].weigh(scores[half]);
            for (float &value : mixed[half]) value *= factor;
        }
#pragma unroll
        for (int step = 0; step < KEYS / 16; step++) {
            unsigned weights[4], right[2];
            for (int i = 0; i < 4; i++) {
                const float *two = &scores[i % 2][4 * step + i / 2 * 2];
                weights[i] = pair<T>(two[0], two[1]);
            }
#pragma unroll
            for (int eight = 0; eight < SIZE / 8; eight++) {
                load_rows(right, &values[step * 16 + lane % 16][eight * 8]);
                multiply_add<T>(&mixed[0][2 * eight], &mixed[1][2 * eight], weights, right);
            }
        }
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const float factor = 1 / softmax[half].total();
        if (query(half) >= work.queries) continue;
        T *row = work.output + size_t(query(half)) * work.output_stride + column;
#pragma unroll
        for (int eight = 0; eight < SIZE / 8; eight++)
            store<2>(row + eight * 8, {mixed[half][2 * eight] * factor, mixed[half][2 * eight + 1] * factor});
    }
}
