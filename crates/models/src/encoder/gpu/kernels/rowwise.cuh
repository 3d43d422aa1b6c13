// The steps between the matrix products. Each is bound by memory, and so makes one trip through it.
// `states` is the residual stream, which is in f32 in every precision.

// A thread to a feature of a token. A table that the model lacks is null.
extern "C" __global__ void embed(float *states, const int *tokens, int count, const void *words, Format of_words,
                                 const void *positions, Format of_positions, const void *segments,
                                 Format of_segments) {
    const size_t at = thread_number(), token = at / HIDDEN, feature = at % HIDDEN;
    if (token >= count) return;
    const auto index = [&](int plane) { return size_t(tokens[plane * count + token]) * HIDDEN + feature; };
    float sum = read(words, of_words, index(0));
    if (segments) sum += read(segments, of_segments, index(2));
    if (positions) sum += read(positions, of_positions, index(1));
    states[at] = sum;
}

// Adds a product and its bias to the states, and leaves their norm as the next operand, a warp to a row.
// `norm` holds the scale and then the shift. It and `product` may be null.
extern "C" __global__ __launch_bounds__(THREADS) void add_norm(
    float *__restrict__ states, void *__restrict__ operand, int rows, const void *__restrict__ product,
    const float *__restrict__ bias, const float *__restrict__ norm, float epsilon, int centres, int keeps_norm) {
    constexpr int N = 4, ROUNDS = (HIDDEN + WARP * N - 1) / (WARP * N);
    const size_t row = thread_number() / WARP, start = row * HIDDEN;
    if (row >= rows) return;
    Pack<float, N> kept[ROUNDS];
    const auto each = [&](auto visit) {
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const int at = (round * WARP + threadIdx.x % WARP) * N;
            if (HIDDEN % (WARP * N) == 0 || at < HIDDEN) visit(kept[round], at);
        }
    };
    const auto save = [&](auto &values, int at) { store<F32>(states, start + at, values); };
    each([&](auto &values, int at) { values = load<F32, N>(states, start + at); });
    if (product)
        each([&](auto &values, int at) { values = values + (load<VALUE, N>(product, start + at) + load<F32, N>(bias, at)); });
    if (!keeps_norm) each(save);
    if (norm) {
        float sum = 0, squares = 0;
        each([&](auto &values, int) { for (const float value : values.at) sum += value; });
        const float mean = centres ? sum_among<WARP>(sum) / HIDDEN : 0;
        each([&](auto &values, int) { for (const float value : values.at) squares += (value - mean) * (value - mean); });
        const float factor = rsqrtf(sum_among<WARP>(squares) / HIDDEN + epsilon);
        each([&](auto &values, int at) {
            const auto scale = load<F32, N>(norm, at), shift = load<F32, N>(norm, HIDDEN + at);
            for (int i = 0; i < N; i++) values.at[i] = (values.at[i] - mean) * factor * scale.at[i] + shift.at[i];
        });
    }
    if (keeps_norm) each(save);
    each([&](auto &values, int at) { store_operand(operand, row, HIDDEN, at, values); });
}

// Gives the queries and the keys their biases, their RMS norms and their rotation (Su et al. 2021), in place.
// A thread takes the same features of every head. `norms` has the queries' scale and then the keys'.
extern "C" __global__ __launch_bounds__(THREADS) void adjust_heads(
    void *joined, int rows, const float *__restrict__ bias, const float *__restrict__ norms, float epsilon,
    const float *__restrict__ frequencies, const int *__restrict__ positions) {
    constexpr int LANES = HEAD / PACK;
    const size_t row = thread_number() / LANES;
    const int feature = threadIdx.x % LANES * PACK;
    // A thread past the last row stays for the shuffles.
    const bool is_inside = row < rows;
    float sines[PACK] = {}, cosines[PACK] = {};
    if (frequencies && is_inside)
#pragma unroll
        for (int i = 0; i < PACK; i++) {
            sincosf(positions[row] * frequencies[feature % (HEAD / 2) + i], &sines[i], &cosines[i]);
            if (feature < HEAD / 2) sines[i] = -sines[i];
        }
    for (int head = 0; head < HEADS + KEY_HEADS; head++) {
        const int column = head * HEAD + feature;
        Pack<float, PACK> values = {};
        if (is_inside) values = load<VALUE, PACK>(joined, row * JOINED + column) + load<F32, PACK>(bias, column);
        if (norms) {
            float squares = 0;
            for (const float value : values.at) squares += value * value;
            const float factor = rsqrtf(sum_among<LANES>(squares) / UNFILLED_HEAD + epsilon);
            const auto scale = load<F32, PACK>(norms, (head >= HEADS) * HEAD + feature);
            for (int i = 0; i < PACK; i++) values.at[i] *= factor * scale.at[i];
        }
        if (frequencies)
#pragma unroll
            for (int i = 0; i < PACK; i++)
                values.at[i] = values.at[i] * cosines[i] + __shfl_xor_sync(~0u, values.at[i], LANES / 2) * sines[i];
        if (is_inside) store<VALUE>(joined, row * JOINED + column, values);
    }
}

// GELU and its approximation are those of Hendrycks and Gimpel (2016).
__device__ float activated(float x) {
    constexpr float ROOT_OF_HALF = 0.70710678f, ROOT_OF_TWO_OVER_PI = 0.79788456f;
    switch (ACTIVATION) {
    case Gelu: return 0.5f * x * (1 + erff(x * ROOT_OF_HALF));
    case ApproximateGelu: return 0.5f * x * (1 + tanhf(ROOT_OF_TWO_OVER_PI * (x + 0.044715f * x * x * x)));
    // fmaxf would drop a NaN, which must reach the caller's check.
    case Relu: return x < 0 ? 0 : x;
    case Tanh: return tanhf(x);
    case Silu: return x / (1 + expf(-x));
    default: return x;
    }
}

// The activation of a product and its bias. With a gate, the second half of a row multiplies the first.
extern "C" __global__ __launch_bounds__(THREADS) void activate(void *__restrict__ operand, int rows,
                                                               const void *__restrict__ product,
                                                               const float *__restrict__ bias) {
    const size_t row = thread_number() / (WIDE / PACK), start = row * (1 + IS_GATED) * WIDE;
    const int column = thread_number() % (WIDE / PACK) * PACK;
    if (row >= rows) return;
    const auto biased = [&](int at) { return load<VALUE, PACK>(product, start + at) + load<F32, PACK>(bias, at); };
    auto values = biased(column);
    for (float &value : values.at) value = activated(value);
    if constexpr (IS_GATED) {
        const auto gate = biased(WIDE + column);
        for (int i = 0; i < PACK; i++) values.at[i] *= gate.at[i];
    }
    store_operand(operand, row, WIDE, column, values);
}

// The mean or the maximum over each range of tokens, a thread to a feature.
extern "C" __global__ void pool(float *pooled, int count, const float *states, const int *ranges, int takes_max) {
    const size_t at = thread_number(), range = at / HIDDEN;
    if (range >= count) return;
    const int first = ranges[2 * range], end = ranges[2 * range + 1];
    float sum = 0, highest = MINUS_INFINITY;
#pragma unroll 8
    for (int token = first; token < end; token++) {
        const float value = states[size_t(token) * HIDDEN + at % HIDDEN];
        sum += value;
        highest = fmaxf(highest, value);
    }
    pooled[at] = takes_max && !isnan(sum) ? highest : sum / (end - first);
}

// Turns a matrix of the model's file into an operand, a thread to two numbers. Along the rows or the columns,
// each PIECE of a head may be filled out with zeros to FILLED_PIECE.
extern "C" __global__ void arrange(void *weight, int rows, int columns, const void *source, Format format,
                                   int fills_rows, int fills_columns) {
    const size_t row = 2 * thread_number() / columns;
    const int column = 2 * thread_number() % columns;
    if (row >= rows) return;
    const auto unfilled = [](int at, bool fills) {
        return !fills ? at : at % FILLED_PIECE < PIECE ? at / FILLED_PIECE * PIECE + at % FILLED_PIECE : -1;
    };
    Pack<float, 2> values = {};
    for (int i = 0; i < 2; i++) {
        const int from_row = unfilled(row, fills_rows), from_column = unfilled(column + i, fills_columns);
        if (from_row >= 0 && from_column >= 0)
            values.at[i] = read(source, format, size_t(from_row) * unfilled(columns, fills_columns) + from_column);
    }
    store_operand<true>(weight, row, columns, column, values);
}
