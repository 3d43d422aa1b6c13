// Attention. A block takes QUERIES queries of one head of one sequence, 16 to a warp, and walks its keys a tile
// at a time, so that the scores never reach memory (FlashAttention; Dao et al. 2022).

// One query's softmax so far, in powers of two (Milakov and Gimelshein 2018). Four lanes share its scores.
struct Softmax {
    // Finite, since a mask may hide all of a query's first tile.
    float highest = -1e30f, sum = 0;

    __device__ static float power(float exponent) {
        asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
        return exponent;
    }

    // Turns the upper or the lower row's scores into weights, and returns how the earlier weights shrink.
    __device__ float weigh(float (&scores)[KEYS / 8][4], int half) {
        const float earlier = highest;
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) highest = fmaxf(highest, scores[i / 2][2 * half + i % 2]);
        highest = max_among<4>(highest);
        const float factor = power(earlier - highest);
        sum *= factor;
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) {
            float &score = scores[i / 2][2 * half + i % 2];
            sum += score = power(score - highest);
        }
        return factor;
    }
};

// A row of `joined` holds a token's queries, keys and values, and `bias` is laid out alike. The keys' bias moves
// all of a query's scores alike, which the softmax ignores; the values' passes whole through weights that sum to 1.
// A query sees the keys from `before` places before it to `after` places after it. `distances` is DeBERTa's table,
// or MPNet's biases, where a head's query − key runs from 1 − REACH up.
extern "C" __global__ __launch_bounds__(THREADS) void attend(
    void *__restrict__ operand, const void *__restrict__ joined, const float *__restrict__ bias, int biases_queries,
    const int *__restrict__ starts, int tiles, int only_first, int before, int after, float factor,
    const void *__restrict__ distances) {
    extern __shared__ Tile shared[];
    Tile &key_tile = shared[0], &value_tile = shared[1];
    const int head = blockIdx.x % HEADS, sequence = blockIdx.x / HEADS / tiles;
    const int start = starts[sequence], length = starts[sequence + 1] - start;
    const int first_query = blockIdx.x / HEADS % tiles * QUERIES;
    const int queries = min(QUERIES, (only_first ? 1 : length) - first_query);
    if (queries <= 0) return;
    const int key_column = (HEADS + head / (HEADS / KEY_HEADS)) * HEAD, value_column = key_column + KEY_HEADS * HEAD;
    const int own = threadIdx.x / WARP * 16, end_key = min(length, first_query + queries + after);
    // A query past the last repeats it, and is never stored.
    const auto query = [&](int sum) { return first_query + min(own + row_of(sum), queries - 1); };

    Left asking[STEPS];
#pragma unroll
    for (int i = 0; i < 4 * STEPS; i++) {
        const int column = head * HEAD + i / 2 * 8 + column_of(0);
        auto two = load<VALUE, 2>(joined, size_t(start + query(i % 2 * 2)) * JOINED + column);
        if (biases_queries) two = two + load<F32, 2>(bias, column);
        set_pair(asking[i / 4].at, i % 4, two.at[0], two.at[1]);
    }

    Softmax softmax[2];
    float mixed[HEAD / 8][4] = {};
    for (int first_key = max(0, first_query - before) / KEYS * KEYS; first_key < end_key; first_key += KEYS) {
        const int keys = min(KEYS, end_key - first_key), distance = first_query - first_key;
        __syncthreads();
        key_tile.fill(joined, size_t(start + first_key) * JOINED + key_column, keys);
        value_tile.fill(joined, size_t(start + first_key) * JOINED + value_column, keys);
        Tile::wait();
        Terms &terms = *reinterpret_cast<Terms *>(shared + 2);
        if constexpr (IS_RELATIVE)
            sum_terms(terms, asking, key_tile, static_cast<const Right *>(distances), head, distance, queries, keys);
        if (own >= queries) continue;

        float scores[KEYS / 8][4] = {};
#pragma unroll
        for (int sixteen = 0; sixteen < KEYS / 16; sixteen++)
            if (sixteen * 16 < keys)
#pragma unroll
                for (int step = 0; step < STEPS; step++) {
                    const Left square = key_tile.square<false>(sixteen * 16, step * 16);
                    multiply_add(scores[2 * sixteen], asking[step], quarters(square, 0, 2));
                    multiply_add(scores[2 * sixteen + 1], asking[step], quarters(square, 1, 3));
                }
        const auto each_score = [&](auto visit) {
#pragma unroll
            for (int i = 0; i < KEYS / 2; i++) visit(scores[i / 4][i % 4], i % 4, i / 4 * 8 + column_of(i % 4));
        };
        each_score([&](float &score, int sum, int key) {
            if constexpr (IS_RELATIVE) score += terms[own + row_of(sum)][key];
            score *= factor;
            if constexpr (HAS_DISTANCE_BIAS) {
                constexpr float LOG2_E = 1.44269504f;
                const int place = head * (2 * REACH - 1) + REACH - 1 + query(sum) - first_key - min(key, keys - 1);
                score += static_cast<const float *>(distances)[place] * LOG2_E;
            }
        });
        if (keys < KEYS || distance + own + 15 > before || KEYS - 1 - distance - own > after)
            each_score([&](float &score, int sum, int key) {
                const int gap = query(sum) - first_key - key;
                if (key >= keys || gap > before || -gap > after) score = MINUS_INFINITY;
            });

        const float shrinks[2] = {softmax[0].weigh(scores, 0), softmax[1].weigh(scores, 1)};
        Left weights[KEYS / 16];
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++)
            set_pair(weights[i / 4].at, i % 4, scores[i / 2][i % 2 * 2], scores[i / 2][i % 2 * 2 + 1]);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            // The matrix units round a sum toward zero, so each tile's starts afresh.
            float sums[2][4] = {};
#pragma unroll
            for (int sixteen = 0; sixteen < KEYS / 16; sixteen++)
                if (sixteen * 16 < keys) {
                    const Left square = value_tile.square<true>(sixteen * 16, step * 16);
                    multiply_add(sums[0], weights[sixteen], quarters(square, 0, 1));
                    multiply_add(sums[1], weights[sixteen], quarters(square, 2, 3));
                }
#pragma unroll
            for (int i = 0; i < 8; i++) {
                float &value = mixed[2 * step + i / 4][i % 4];
                value = value * shrinks[i % 4 / 2] + sums[i / 4][i % 4];
            }
        }
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const float share = 1 / sum_among<4>(softmax[half].sum);
        if (own + row_of(2 * half) >= queries) continue;
        const size_t row = only_first ? sequence : start + query(2 * half);
#pragma unroll
        for (int eight = 0; eight < HEAD / 8; eight++) {
            const int feature = eight * 8 + column_of(0);
            const Pack<float, 2> two = {mixed[eight][2 * half] * share, mixed[eight][2 * half + 1] * share};
            store_operand(operand, row, HEADS * HEAD, head * HEAD + feature, two + load<F32, 2>(bias, value_column + feature));
        }
    }
}
