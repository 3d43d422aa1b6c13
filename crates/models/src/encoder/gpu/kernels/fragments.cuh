// Small products on the matrix units. Which lane holds which element is fixed by the PTX ISA, under
// "Matrix Fragments for mma.m16n8k16": a lane has two neighbouring columns of an upper and a lower row.
// In f32 a matrix is two planes of f16, its high part and what that loses, and a product is three.

constexpr int PLANES = VALUE == F32 ? 2 : 1;
constexpr Format HALF = VALUE == Bf16 ? Bf16 : F16;

// 16 × 16 and 16 × 8.
struct Left {
    unsigned at[PLANES][4];
};
struct alignas(8 * PLANES) Right {
    unsigned at[PLANES][2];
};

__device__ int lane() { return threadIdx.x % WARP; }
// Of the four sums that a lane holds.
__device__ int row_of(int sum) { return lane() / 4 + sum / 2 * 8; }
__device__ int column_of(int sum) { return lane() % 4 * 2 + sum % 2; }

template <int N> __device__ void set_pair(unsigned (&planes)[PLANES][N], int index, float first, float second) {
    const unsigned high = planes[0][index] = pair<HALF>(first, second);
    if constexpr (PLANES == 2) planes[1][index] = pair<F16>(first - widened<F16>(high), second - widened<F16>(high >> 16));
}

__device__ void multiply_add(float (&sums)[4], const unsigned (&left)[4], const unsigned (&right)[2]) {
#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
#if __CUDA_ARCH__ >= 800
#define MMA(TYPE)                                                                                                \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE ".f32 "                                           \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                        \
        : SUMS                                                                                                   \
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))
    if constexpr (HALF == Bf16) MMA("bf16");
    else MMA("f16");
#else
#pragma unroll
    for (int half = 0; half < 2; half++)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : SUMS
            : "r"(left[2 * half]), "r"(left[2 * half + 1]), "r"(right[half]));
#endif
}

__device__ void multiply_add(float (&sums)[4], const Left &left, const Right &right) {
    if constexpr (PLANES == 2) {
        multiply_add(sums, left.at[PLANES - 1], right.at[0]);
        multiply_add(sums, left.at[0], right.at[PLANES - 1]);
    }
    multiply_add(sums, left.at[0], right.at[0]);
}

// One head's keys or values in shared memory. A row's spare pack puts the next row in other banks.
struct Tile {
    alignas(16) short at[PLANES][KEYS][HEAD + PACK];

    // Copies `count` rows, and repeats the last up to a multiple of 16.
    __device__ void fill(const void *__restrict__ joined, size_t start, int count) {
#pragma unroll
        for (int round = 0; round < KEYS * HEAD / (THREADS * PACK); round++) {
            const int index = (round * THREADS + threadIdx.x) * PACK, row = index / HEAD, feature = index % HEAD;
            if (row / 16 * 16 >= count) continue;
            const size_t from = start + size_t(min(row, count - 1)) * JOINED + feature;
            if constexpr (PLANES == 2) {
                auto values = load<F32, PACK>(joined, from);
                store<F16>(at[0][row], feature, values);
                for (float &value : values.at) value = remainder_of(value);
                store<F16>(at[PLANES - 1][row], feature, values);
            } else {
                const short *source = static_cast<const short *>(joined) + from;
                short *target = &at[0][row][feature];
#if __CUDA_ARCH__ >= 800
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(target))),
                             "l"(source)
                             : "memory");
#else
                *reinterpret_cast<uint4 *>(target) = *reinterpret_cast<const uint4 *>(source);
#endif
            }
        }
    }

    // Until every thread's copies have arrived.
    __device__ static void wait() {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_all;" ::: "memory");
#endif
        __syncthreads();
    }

    // The 16 × 16 numbers from this row and feature on. Each of its four quarters may be transposed.
    template <bool TRANSPOSES> __device__ Left square(int row, int feature) const {
        Left left;
#pragma unroll
        for (int plane = 0; plane < PLANES; plane++) {
            auto &to = left.at[plane];
            const unsigned from = __cvta_generic_to_shared(&at[plane][row + lane() % 16][feature + lane() / 16 * 8]);
#define LOAD(HOW)                                                                                                \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" HOW ".shared.b16 {%0, %1, %2, %3}, [%4];"                       \
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                                            \
                 : "r"(from)                                                                                     \
                 : "memory")
            if constexpr (TRANSPOSES) LOAD(".trans");
            else LOAD("");
        }
        return left;
    }
};

// Two of a square's quarters, as a right-hand matrix.
__device__ Right quarters(const Left &square, int first, int second) {
    Right right;
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) {
        right.at[plane][0] = square.at[plane][first];
        right.at[plane][1] = square.at[plane][second];
    }
    return right;
}
