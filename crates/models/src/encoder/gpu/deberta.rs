//! DeBERTa, whose attention has no kernel of ours, through candle-transformers' own model, on padded batches.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::debertav2;
use falsum_evidence::Result;
use serde::Deserialize;

use crate::card::{device_error, first_line, is_out_of_memory};
use crate::encoder::Pooling;
use crate::encoder::batches::Network;
use crate::files::{Config, Weights};
use crate::text::Sequence;

pub(in crate::encoder) struct Deberta {
    model: debertav2::DebertaV2Model,
    pooling: Pooling,
}

impl Deberta {
    pub fn load(config: &Config, weights: &Weights, pooling: Pooling, device: &Device) -> Result<Self> {
        let mismatch = |why| weights.damaged(format!("it doesn't match its config.json ({why})"));
        let prefix = config.family.prefix_in(weights);
        let config =
            debertav2::Config::deserialize(&config.raw).map_err(|error| mismatch(error.to_string()))?;
        let root =
            VarBuilder::from_tensors(weights.tensors(device).map_err(device_error)?, DType::F32, device);
        let encoder = prefix.strip_suffix('.').map_or(root.clone(), |prefix| root.pp(prefix));
        match debertav2::DebertaV2Model::load(encoder, &config) {
            Ok(model) => Ok(Self { model, pooling }),
            Err(error) if is_out_of_memory(&error) => Err(device_error(error)),
            Err(error) => Err(mismatch(first_line(&error))),
        }
    }
}

impl Network for Deberta {
    fn pooled(&self, sequences: &[&Sequence]) -> candle_core::Result<Tensor> {
        let (count, longest) = (sequences.len(), sequences[0].len());
        // The ids, the segments, the mask and the pooled tokens cross to the device in one copy.
        let mut planes = vec![0u32; 4 * count * longest];
        for (row, sequence) in sequences.iter().enumerate() {
            for (token, (&id, segment)) in sequence.ids.iter().zip(sequence.segments()).enumerate() {
                for (plane, value) in
                    [id, segment, 1, u32::from(token >= sequence.pooled_from)].into_iter().enumerate()
                {
                    planes[(plane * count + row) * longest + token] = value;
                }
            }
        }
        let planes = Tensor::from_vec(planes, (4, count, longest), &self.model.device)?;
        let states = self.model.forward(&planes.get(0)?, Some(planes.get(1)?), Some(planes.get(2)?))?;
        let is_pooled = planes.get(3)?.to_dtype(DType::F32)?;
        match self.pooling {
            // A copy, so that a queued result doesn't keep every token's state alive.
            Pooling::First => states.narrow(1, 0, 1)?.force_contiguous(),
            Pooling::Max => states.broadcast_add(&is_pooled.affine(1e9, -1e9)?.unsqueeze(2)?)?.max(1),
            _ => is_pooled.broadcast_div(&is_pooled.sum_keepdim(1)?)?.unsqueeze(1)?.matmul(&states),
        }
    }
}
