//! Small random models, and what candle-transformers makes of them. It shares no code with our back ends.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, debertav2, modernbert, qwen3, xlm_roberta};
use falsum_evidence::Result;
use falsum_stats::Rng;
use serde::de::DeserializeOwned;

use super::parts::Transformer;
use super::{Pooling, cpu};
use crate::files::{Config, Files, Weights};
use crate::synthetic::{self, Shape};
use crate::text::Sequence;

pub(super) const POOLINGS: [Pooling; 5] =
    [Pooling::First, Pooling::Mean, Pooling::Max, Pooling::Last, Pooling::Each];

pub(super) struct Model {
    pub config: Config,
    pub weights: Weights,
    folder: tempfile::TempDir,
}

impl Model {
    /// No size is a multiple of a tile or a vector.
    pub fn new(model_type: &'static str) -> Self {
        match model_type {
            "modernbert" => Self::of_size(model_type, 50, 5),
            "qwen3" => Self::of_size(model_type, 43, 6),
            _ => Self::of_size(model_type, 35, 5),
        }
    }

    pub fn of_size(model_type: &'static str, hidden: usize, heads: usize) -> Self {
        Self::of(Shape { model_type, hidden, heads, layers: 2, ..synthetic::EMBEDDER })
    }

    pub fn of(shape: Shape) -> Self {
        let folder = tempfile::tempdir().unwrap();
        shape.save(folder.path(), 7).unwrap();
        let config = Config::read(&mut Files::locate(folder.path().to_str(), "").unwrap()).unwrap();
        Self { config, weights: Weights::open(&folder.path().join("model.safetensors")).unwrap(), folder }
    }

    pub fn parts(&self) -> Transformer {
        Transformer::load(&self.config, &self.weights).unwrap()
    }

    pub fn packed(&self, pooling: Pooling) -> cpu::Packed {
        cpu::Packed::new(self.parts(), pooling, cpu::native_width())
    }

    pub fn sequences(&self, pooling: Pooling) -> Vec<Sequence> {
        self.sequences_of(&[256, 201, 97, 65, 64, 49, 48, 47, 17, 16, 15, 3, 2, 1], pooling)
    }

    pub fn sequences_of(&self, lengths: &[usize], pooling: Pooling) -> Vec<Sequence> {
        let mut rng = Rng::new(11);
        let sequence = |length: usize| Sequence {
            ids: (0..length).map(|_| rng.below(self.config.sizes.vocab_size) as u32).collect(),
            second_from: if self.config.segment_types() > 1 { length / 2 } else { length },
            pooled_from: if pooling == Pooling::First { 0 } else { length / 5 },
        };
        lengths.iter().copied().map(sequence).collect()
    }

    /// Each sequence alone through candle-transformers, pooled by hand.
    pub fn expected(&self, sequences: &[Sequence], pooling: Pooling) -> Vec<f32> {
        let pooled = |sequence: &Sequence| {
            let all = self.states(sequence)?.get(0)?;
            let states = all.narrow(0, sequence.pooled_from, sequence.len() - sequence.pooled_from)?;
            match pooling {
                Pooling::First => all.get(0)?.to_vec1::<f32>(),
                Pooling::Last => all.get(sequence.len() - 1)?.to_vec1(),
                Pooling::Mean => states.mean(0)?.to_vec1(),
                Pooling::Max => states.max(0)?.to_vec1(),
                Pooling::Each => states.flatten_all()?.to_vec1(),
            }
        };
        sequences.iter().flat_map(|sequence| pooled(sequence).unwrap()).collect()
    }

    fn states(&self, sequence: &Sequence) -> candle_core::Result<Tensor> {
        let tensors =
            candle_core::safetensors::load(self.folder.path().join("model.safetensors"), &Device::Cpu)?;
        let variables = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        let row = |values: Vec<u32>| Tensor::from_vec(values, (1, sequence.len()), &Device::Cpu);
        let (ids, segments) = (row(sequence.ids.clone())?, row(sequence.segments().collect())?);
        let mask = ids.ones_like()?;
        let unprefixed = || variables.clone().rename_f(|name| name.trim_start_matches("model.").into());
        match self.config.raw["model_type"].as_str().unwrap() {
            "bert" => bert::BertModel::load(variables, &self.settings())?.forward(&ids, &segments, None),
            "roberta" => xlm_roberta::XLMRobertaModel::new(&self.settings(), variables)?
                .forward(&ids, &mask, &segments, None, None, None),
            "deberta-v2" => debertav2::DebertaV2Model::load(variables, &self.settings())?.forward(
                &ids,
                Some(segments),
                Some(mask),
            ),
            "modernbert" => {
                modernbert::ModernBert::load(unprefixed(), &self.settings())?.forward(&ids, &mask)
            }
            "qwen3" => qwen3::Model::new(&self.settings(), unprefixed())?.forward(&ids, 0),
            other => panic!("candle-transformers has no {other}"),
        }
    }

    /// The config, with the fields that only candle-transformers asks for.
    fn settings<T: DeserializeOwned>(&self) -> T {
        let mut raw = self.config.raw.clone();
        for unused in ["hidden_dropout_prob", "attention_probs_dropout_prob", "initializer_range"] {
            raw[unused] = 0.0.into();
        }
        raw["position_embedding_type"] = "absolute".into();
        (raw["max_window_layers"], raw["tie_word_embeddings"]) = (0.into(), false.into());
        serde_json::from_value(raw).unwrap()
    }
}

#[track_caller]
pub(super) fn assert_all_close(actual: Result<Vec<f32>>, expected: &[f32], tolerance: f64) {
    let actual = actual.unwrap();
    assert_eq!(actual.len(), expected.len());
    actual
        .iter()
        .zip(expected)
        .for_each(|(&a, &b)| falsum_testkit::assert_close(a.into(), b.into(), tolerance));
}
