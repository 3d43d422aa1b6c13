// The entry points, one for each precision. `fused.rs` launches them, with these arguments in this order.
// Every block has THREADS threads. Whatever is stored as T, sums are kept in f32.

#include "attention_matrix_units.cuh"
#include "attention_scalar.cuh"
#include "rowwise.cuh"

template <typename T, int SIZE> __device__ void attend(const Attention<T, SIZE> &work) {
    if (work.first_query >= work.queries) return;
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 2) attend_on_matrix_units(work);
    else
#endif
    attend_in_scalars(work);
}

#define ATTEND(T, PRECISION, SIZE)                                                                          \
    extern "C" __global__ __launch_bounds__(THREADS) void attend_##SIZE##_##PRECISION(                      \
        T *output, const T *joined, const float *query_bias, const float *distance_bias, const int *starts, \
        int reach, int only_first) {                                                                        \
        attend(Attention<T, SIZE>(output, joined, query_bias, distance_bias, starts, reach, only_first));   \
    }

#define KERNELS(T, PRECISION)                                                                               \
    ATTEND(T, PRECISION, 32)                                                                                \
    ATTEND(T, PRECISION, 64)                                                                                \
    extern "C" __global__ void add_norm_##PRECISION(T *output, const T *input, const T *residual,           \
                                                    const float *vectors, int rows, int features,           \
                                                    float epsilon) {                                        \
        if (features % PACK == 0) add_norm<T, PACK>(output, input, residual, vectors, rows, features, epsilon); \
        else add_norm<T, 1>(output, input, residual, vectors, rows, features, epsilon);                     \
    }                                                                                                       \
    extern "C" __global__ void activate_##PRECISION(T *output, const T *input, const float *bias,           \
                                                    int features, int activation) {                         \
        if (features % PACK == 0) activate<T, PACK>(output, input, bias, features, Activation(activation)); \
        else activate<T, 1>(output, input, bias, features, Activation(activation));                         \
    }                                                                                                       \
    extern "C" __global__ void pool_##PRECISION(float *output, const T *states, const int *starts,          \
                                                const int *pooled_from, int features, int takes_max) {      \
        pool(output, states, starts, pooled_from, features, takes_max);                                     \
    }

KERNELS(float, f32)
KERNELS(__half, f16)
KERNELS(__nv_bfloat16, bf16)
