// DeBERTa's two terms of an attention score: the query against the distance as a key, and the key against the
// distance as a query. Sixteen tokens meet the 80 distances that a tile can need in one product, whose diagonals
// are the terms, so that these never reach memory either.

constexpr int STEPS = HEAD / 16;
using Terms = float[QUERIES][KEYS + 4];

// A layer's table has the distances as keys and then as queries; in each, a head's query − key runs from
// −REACH up, eight to a right-hand matrix. `joined` has the layer's projections of the buckets.
extern "C" __global__ void arrange_distances(Right *table, const void *joined, const int *buckets) {
    constexpr int EIGHTS = IS_RELATIVE ? 2 * REACH / 8 : 1;
    const int matrix = thread_number() / WARP, step = matrix % STEPS, eight = matrix / STEPS % EIGHTS;
    const int head = matrix / (STEPS * EIGHTS) % HEADS, as_keys = matrix < STEPS * EIGHTS * HEADS;
    const size_t start = size_t(buckets[eight * 8 + row_of(0)]) * JOINED + (as_keys * HEADS + head) * HEAD;
    Right right;
    for (int half = 0; half < 2; half++) {
        const auto two = load<VALUE, 2>(joined, start + step * 16 + half * 8 + column_of(0));
        set_pair(right.at, half, two.at[0], two.at[1]);
    }
    table[thread_number()] = right;
}

// Visits each product of 16 tokens with the distances from `first` + 8 `from` to `first` + 8 `to`.
template <typename Visit>
__device__ void meet_distances(const Left (&tokens)[STEPS], const Right *__restrict__ table, int plane, int first,
                               int from, int to, Visit visit) {
    table += (size_t(plane) * 2 * REACH + REACH + first) / 8 * STEPS * WARP + lane();
#pragma unroll 2
    for (int eight = from; eight < to; eight++) {
        float sums[4] = {};
#pragma unroll
        for (int step = 0; step < STEPS; step++) multiply_add(sums, tokens[step], table[(eight * STEPS + step) * WARP]);
#pragma unroll
        for (int i = 0; i < 4; i++) visit(row_of(i), eight * 8 + column_of(i), sums[i]);
    }
}

// Fills the terms of a tile with so many queries and keys, where `distance` is its first query − its first key.
__device__ void sum_terms(Terms &terms, const Left (&asking)[STEPS], const Tile &key_tile, const Right *table,
                          int head, int distance, int queries, int keys) {
    const int own = threadIdx.x / WARP * 16;
    if (own < keys) {
        Left answering[STEPS];
#pragma unroll
        for (int step = 0; step < STEPS; step++) answering[step] = key_tile.square<false>(own, step * 16);
        meet_distances(answering, table, HEADS + head, distance - own - 16, 0, (queries + 7) / 8 + 2,
                       [&](int key, int place, float term) {
                           const unsigned query = place + key - 16;
                           if (query < QUERIES) terms[query][own + key] = term;
                       });
    }
    __syncthreads();
    if (own >= queries) return;
    meet_distances(asking, table, head, distance + own - KEYS, (KEYS - keys) / 8, KEYS / 8 + 2,
                   [&](int query, int place, float term) {
                       const unsigned key = query - place + KEYS;
                       if (key < KEYS) terms[own + query][key] += term;
                   });
    __syncwarp();
}
