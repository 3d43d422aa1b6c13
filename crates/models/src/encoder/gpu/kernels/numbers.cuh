// How numbers are stored, wide loads and stores, and reductions among a warp's lanes.
// `layout.rs` puts one model's sizes before these files. They include no header, as a user has none.

constexpr int WARP = 32;
// A matrix product reads OPERANDs and writes VALUEs.
constexpr Format VALUE = OPERAND == Split ? F32 : OPERAND;
#define MINUS_INFINITY __int_as_float(0xff800000)

template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
    T at[N];
};

// Two numbers in half precision.
template <Format HALF> __device__ unsigned pair(float first, float second) {
    unsigned bits;
#if __CUDA_ARCH__ >= 800
    if constexpr (HALF == Bf16) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
    else asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
#else
    static_assert(HALF == F16);
    asm("{ .reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b}; }"
        : "=r"(bits)
        : "f"(first), "f"(second));
#endif
    return bits;
}

template <Format HALF> __device__ float widened(unsigned short bits) {
    if constexpr (HALF == Bf16) return __uint_as_float(unsigned(bits) << 16);
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

// What f16 loses of a number.
__device__ float remainder_of(float value) { return value - widened<F16>(pair<F16>(value, 0)); }

// One number of a model's file.
__device__ float read(const void *numbers, Format format, size_t index) {
    if (format == F32) return static_cast<const float *>(numbers)[index];
    const unsigned short bits = static_cast<const unsigned short *>(numbers)[index];
    return format == F16 ? widened<F16>(bits) : widened<Bf16>(bits);
}

template <Format FORMAT, int N> __device__ Pack<float, N> load(const void *numbers, size_t index) {
    if constexpr (FORMAT == F32) {
        return *reinterpret_cast<const Pack<float, N> *>(static_cast<const float *>(numbers) + index);
    } else {
        const auto pairs = *reinterpret_cast<const Pack<unsigned, N / 2> *>(static_cast<const short *>(numbers) + index);
        Pack<float, N> values;
#pragma unroll
        for (int i = 0; i < N; i++) values.at[i] = widened<FORMAT>(pairs.at[i / 2] >> i % 2 * 16);
        return values;
    }
}

template <Format FORMAT, int N> __device__ void store(void *numbers, size_t index, const Pack<float, N> &values) {
    if constexpr (FORMAT == F32) {
        *reinterpret_cast<Pack<float, N> *>(static_cast<float *>(numbers) + index) = values;
    } else {
        Pack<unsigned, N / 2> pairs;
#pragma unroll
        for (int i = 0; i < N / 2; i++) pairs.at[i] = pair<FORMAT>(values.at[2 * i], values.at[2 * i + 1]);
        *reinterpret_cast<Pack<unsigned, N / 2> *>(static_cast<short *>(numbers) + index) = pairs;
    }
}

template <int N> __device__ Pack<float, N> operator+(Pack<float, N> sum, const Pack<float, N> &other) {
#pragma unroll
    for (int i = 0; i < N; i++) sum.at[i] += other.at[i];
    return sum;
}

// Stores part of a row that a matrix product will read.
//
// A Split row is three rows of f16, so that one product on the matrix units gives low × high + high × low +
// high × high, which keeps 22 of f32's 24 bits (Ootomo and Yokota 2022). The small terms come first, while
// the sum is small. The powers of two cancel: they give activations a range of 4 million and weights one of
// 1,000, and keep the low parts clear of f16's smallest numbers.
template <bool IS_WEIGHT = false, int N>
__device__ void store_operand(void *rows, size_t row, int columns, int column, const Pack<float, N> &values) {
    if constexpr (OPERAND == Split) {
        constexpr float RANGE = 64, LOW = 2048;
        Pack<float, N> parts[3];
#pragma unroll
        for (int i = 0; i < N; i++) {
            const float value = values.at[i] * (IS_WEIGHT ? RANGE : 1 / RANGE), low = remainder_of(value);
            parts[0].at[i] = IS_WEIGHT ? value / LOW : low * LOW;
            parts[1].at[i] = IS_WEIGHT ? low : value;
            parts[2].at[i] = value;
        }
#pragma unroll
        for (int part = 0; part < 3; part++) store<F16>(rows, (3 * row + part) * columns + column, parts[part]);
    } else {
        store<OPERAND>(rows, row * columns + column, values);
    }
}

__device__ size_t thread_number() { return size_t(blockIdx.x) * THREADS + threadIdx.x; }

// Among each LANES consecutive lanes. The whole warp must call these.
template <int LANES> __device__ float sum_among(float value) {
    for (int step = 1; step < LANES; step *= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

template <int LANES> __device__ float max_among(float value) {
    for (int step = 1; step < LANES; step *= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, step));
    return value;
}
