//! The small dense layers after the pooling. They run on the CPU, whatever ran the encoder.

use falsum_evidence::Result;

use super::Activation;
use super::cpu::{self, Panels};
use super::parts::{Linear, Norm};
use crate::files::{Config, Weights};

pub(crate) struct Head {
    inputs: usize,
    layers: Vec<(Linear, Activation, Option<Norm>)>,
}

impl Head {
    /// A head that passes the pooled vector on.
    pub fn empty(config: &Config) -> Self {
        Self { inputs: config.sizes.hidden_size, layers: Vec::new() }
    }

    /// The head of a family's `ForSequenceClassification` model, which gives one logit a label.
    pub fn classifier(config: &Config, weights: &Weights) -> Result<Self> {
        (config.family.classifier)(config, weights)
    }

    /// The head of a family's `ForTokenClassification` model, which gives each token one logit a label.
    pub fn token_classifier(config: &Config, weights: &Weights) -> Result<Self> {
        (config.family.token_classifier)(config, weights)
    }

    /// One dense layer, whose result is normalised.
    pub fn normed(dense: Linear, activation: Activation, norm: Norm) -> Self {
        Self { inputs: dense.inputs, layers: vec![(dense, activation, Some(norm))] }
    }

    /// Ends with the layer `name`, which gives one logit a label.
    pub fn with_logits(mut self, config: &Config, weights: &Weights, name: &str) -> Result<Self> {
        self.push(weights, name, config.labels().len(), Activation::Identity)?;
        Ok(self)
    }

    pub fn push(
        &mut self,
        weights: &Weights,
        name: &str,
        outputs: usize,
        activation: Activation,
    ) -> Result<()> {
        self.layers.push((Linear::load(weights, name, self.outputs(), outputs)?, activation, None));
        Ok(())
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(self.inputs, |(linear, ..)| linear.outputs())
    }

    /// Takes and returns vectors end to end.
    pub fn apply(&self, pooled: Vec<f32>) -> Vec<f32> {
        if self.layers.is_empty() {
            return pooled;
        }
        let mut input = Panels::from_vectors(&pooled, self.inputs, cpu::native_width());
        for (linear, activation, norm) in &self.layers {
            let mut output = Panels::default();
            cpu::project(linear, *activation, &input, &mut output);
            cpu::normalize(norm.as_ref(), output.values_mut(), input.width());
            input = output;
        }
        (0..input.tokens()).flat_map(|token| input.token(token)).collect()
    }
}
