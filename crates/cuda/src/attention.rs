//! Attention, in f32. Queries are taken a tile at a time, so memory grows with a sequence's length and not
//! with its square.

use std::ops::Range;

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::rotary_emb::rope;

use crate::network::Network;
use crate::protocol::{Layer, Linear, Mask, Norm, Relative};

const TILE: usize = 128;
/// Added to the score of a key that isn't seen. It is finite, as a query of padding may see none.
const HIDDEN: f32 = -1e30;

/// What the layers of one batch share.
pub(crate) struct Attention<'a> {
    network: Network<'a>,
    sequences: usize,
    length: usize,
    /// 0, 1, 2 and so on, as a column.
    places: Tensor,
    /// Sequences × 1 × 1 × keys, if any sequence is padded.
    padding: Option<Tensor>,
    buckets: Option<Buckets>,
}

/// DeBERTa's vectors, cut to those that this batch's distances reach.
struct Buckets {
    vectors: Tensor,
    /// One row of each distance's vector. They are in f32, which holds them exactly, for the arithmetic.
    by_distance: Tensor,
}

/// DeBERTa's two further terms of a score (He et al. 2021, section 3.1), before each pair picks its bucket.
struct Terms<'a> {
    by_distance: &'a Tensor,
    /// Sequences × heads × buckets × features.
    as_keys: Tensor,
    /// Sequences × heads × keys × buckets: each key against each bucket as a query.
    of_keys: Tensor,
}

impl<'a> Attention<'a> {
    pub fn new(network: Network<'a>, lengths: &[usize]) -> Result<Self> {
        let (sequences, length) = (lengths.len(), lengths.iter().copied().max().unwrap_or(0));
        let padding = lengths.iter().any(|&own| own < length).then(|| {
            let row = |&own: &usize| (0..length).map(move |key| if key < own { 0.0 } else { HIDDEN });
            Tensor::from_iter(lengths.iter().flat_map(row), network.device)?
                .reshape((sequences, 1, 1, length))
        });
        let buckets = network.model.relative.as_ref().map(|relative| Buckets::new(network, relative, length));
        Ok(Self {
            network,
            sequences,
            length,
            places: Tensor::arange(0.0, length as f32, network.device)?.unsqueeze(1)?,
            padding: padding.transpose()?,
            buckets: buckets.transpose()?,
        })
    }

    /// What each token takes from the others, a row for each.
    pub fn of(&self, layer: &Layer, input: &Tensor) -> Result<Tensor> {
        let project = |linear, norm| self.heads(linear, norm, input, self.sequences);
        let scale = 1.0 / f64::from(self.network.model.score_divisor);
        let queries = project(&layer.query, layer.query_norm.as_ref())?;
        let [queries, keys] = self.rotate(layer, [queries, project(&layer.key, layer.key_norm.as_ref())?])?;
        let queries = (queries * scale)?;
        let values = project(&layer.value, None)?;
        let terms =
            self.buckets.as_ref().map(|buckets| self.terms(layer, buckets, &keys, scale)).transpose()?;

        let tile = |start: usize| {
            let asking = start..self.length.min(start + TILE);
            let seen = layer.mask.keys_of(asking.clone());
            let seen = seen.start..seen.end.min(self.length);
            let queries = part(&queries, 2, &asking)?.contiguous()?;
            let mut scores = by_heads(&queries, &part(&keys, 2, &seen)?.t()?)?;
            let distances =
                part(&self.places, 0, &asking)?.broadcast_sub(&part(&self.places, 0, &seen)?.t()?)?;
            if let Some(terms) = &terms {
                scores = (scores + self.relative(terms, &queries, &distances)?)?;
            }
            for bias in self.biases(layer.mask, &distances, &seen)?.iter().flatten() {
                scores = scores.broadcast_add(bias)?;
            }
            by_heads(&softmax_last_dim(&scores)?, &part(&values, 2, &seen)?)?.transpose(1, 2)?.contiguous()
        };
        let tiles = (0..self.length).step_by(TILE).map(tile).collect::<Result<Vec<_>>>()?;
        Tensor::cat(&tiles, 1)?.reshape((self.sequences * self.length, ()))
    }

    /// Sequences × heads × tokens × features.
    fn heads(
        &self,
        linear: &Linear,
        norm: Option<&Norm>,
        input: &Tensor,
        sequences: usize,
    ) -> Result<Tensor> {
        let shape = (sequences, input.dim(0)? / sequences, (), self.network.model.head_size);
        self.network
            .norm(norm, &self.network.linear(linear, input)?.reshape(shape)?)?
            .transpose(1, 2)?
            .contiguous()
    }

    fn rotate(&self, layer: &Layer, [queries, keys]: [Tensor; 2]) -> Result<[Tensor; 2]> {
        let Some(frequencies) = &layer.frequencies else { return Ok([queries, keys]) };
        let angles = self.places.broadcast_mul(&self.network.tensors[frequencies])?;
        let (cosines, sines) = (angles.cos()?, angles.sin()?);
        Ok([rope(&queries, &cosines, &sines)?, rope(&keys, &cosines, &sines)?])
    }

    /// What a tile's scores get for the padding, for the layer's mask, and from MPNet's table.
    fn biases(&self, mask: Mask, distances: &Tensor, seen: &Range<usize>) -> Result<[Option<Tensor>; 3]> {
        let beyond = match mask {
            Mask::Near(reach) if reach < self.length => Some((distances.abs()? - reach as f64)?),
            Mask::Causal => Some(distances.neg()?),
            _ => None,
        };
        let by_distance = self.network.model.distance_bias.map(|table| &self.network.tensors[&table]);
        Ok([
            self.padding.as_ref().map(|padding| part(padding, 3, seen)).transpose()?,
            beyond.map(|beyond| beyond.relu()? * f64::from(HIDDEN)).transpose()?,
            by_distance.map(|table| at_distances(table, distances)).transpose()?,
        ])
    }

    fn terms<'b>(&self, layer: &Layer, buckets: &'b Buckets, keys: &Tensor, scale: f64) -> Result<Terms<'b>> {
        let project = |linear| {
            let heads = self.heads(linear, None, &buckets.vectors, 1)?.squeeze(0)?;
            heads.broadcast_left(self.sequences)?.contiguous()
        };
        let of_keys = keys.matmul(&(project(&layer.query)? * scale)?.t()?)?;
        Ok(Terms { by_distance: &buckets.by_distance, as_keys: project(&layer.key)?, of_keys })
    }

    /// DeBERTa has no mask, so a tile sees every key.
    fn relative(&self, terms: &Terms, queries: &Tensor, distances: &Tensor) -> Result<Tensor> {
        let (buckets, count) = (at_distances(terms.by_distance, distances)?, terms.as_keys.dim(2)?);
        let pick = |products: &Tensor, rows: &Tensor| {
            let places =
                buckets.broadcast_add(&(rows * count as f64)?)?.to_dtype(DType::U32)?.flatten_all()?;
            let picked = products.flatten_from(2)?.index_select(&places, 2)?;
            picked.reshape((self.sequences, (), queries.dim(2)?, self.length))
        };
        let of_queries =
            pick(&queries.matmul(&terms.as_keys.t()?)?, &self.places.narrow(0, 0, queries.dim(2)?)?)?;
        of_queries + pick(&terms.of_keys, &self.places.t()?)?
    }
}

impl Buckets {
    fn new(network: Network, relative: &Relative, length: usize) -> Result<Self> {
        let reached = &relative.buckets[relative.buckets.len() / 2 + 1 - length..][..2 * length - 1];
        let (first, last) = (reached[0], reached[reached.len() - 1]);
        let vectors = network.norm(relative.norm.as_ref(), &network.tensors[&relative.vectors])?;
        let by_distance = reached.iter().map(|bucket| (bucket - first) as f32);
        Ok(Self {
            vectors: part(&vectors, 0, &(first as usize..last as usize + 1))?,
            by_distance: Tensor::from_iter(by_distance, network.device)?.unsqueeze(0)?,
        })
    }
}

fn part(tensor: &Tensor, dimension: usize, range: &Range<usize>) -> Result<Tensor> {
    tensor.narrow(dimension, range.start, range.len())
}

/// A product for each head. Neighbouring heads on the left may share one on the right.
fn by_heads(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let (sequences, heads, rows, columns) = left.dims4()?;
    left.reshape((sequences, right.dim(1)?, (), columns))?.matmul(right)?.reshape((
        sequences,
        heads,
        rows,
        (),
    ))
}

/// Each row of a table by distance, as queries × keys.
fn at_distances(table: &Tensor, distances: &Tensor) -> Result<Tensor> {
    let ((rows, columns), (queries, keys)) = (table.dims2()?, distances.dims2()?);
    let places = (distances + (columns / 2) as f64)?.to_dtype(DType::U32)?.flatten_all()?;
    table.index_select(&places, 1)?.reshape((rows, queries, keys))
}
