//! DeBERTa's positions, which enter every attention score by the distance from the key to the query
//! (He et al. 2021, section 3.1).

use super::parts::Norm;
use crate::files::Values;

pub(crate) struct RelativePositions {
    /// One vector a bucket of distances, from the most negative.
    pub vectors: Values,
    pub norm: Option<Norm>,
    /// The most tokens in a sequence.
    pub longest: usize,
    /// Half the number of vectors.
    pub span: usize,
    /// The distance that the last bucket stands for, where far distances share buckets.
    pub farthest: Option<usize>,
}

impl RelativePositions {
    /// Which vector stands for a distance. Near distances have one each, and far ones share on a
    /// logarithmic scale. The arithmetic is in f32, as transformers' is, so that both round alike.
    pub fn bucket(&self, query_minus_key: isize) -> usize {
        let (distance, near) = (query_minus_key.unsigned_abs(), self.span / 2);
        let steps = match self.farthest {
            Some(farthest) if distance > near => {
                let logarithm = |distance: usize| (distance as f32 / near as f32).ln();
                near + (logarithm(distance) / logarithm(farthest) * (near as f32 - 1.0)).ceil() as usize
            }
            _ => distance,
        };
        if query_minus_key < 0 {
            self.span.saturating_sub(steps)
        } else {
            self.span + steps.min(self.span - 1)
        }
    }
}
