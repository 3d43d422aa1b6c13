//! Models with seeded random weights, for checking a device or a kernel without a download.

use std::collections::HashMap;
use std::path::Path;

use candle_core::{Device, Tensor};
use falsum_data::output::write_bytes;
use falsum_evidence::{Error, Result};
use falsum_stats::Rng;
use serde_json::{Map, Value, json};

use crate::families::{bert, deberta, mpnet};

const SPECIAL_TOKENS: [&str; 4] = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"];
/// These are whole words here and single tokens in the real models, so one text suits both.
const WORDS: &str = "the of and to in is that for it with as was on be by at this have from or had not but what \
                     all were when we there can an your which their said if do will each about how up out them \
                     then she many some so these would other into has more her two like him see time could no \
                     make than first been its who now people my made over did down only way find use may water";

/// An architecture.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    /// `bert`, `roberta`, `mpnet` or `deberta-v2`.
    pub model_type: &'static str,
    /// Features a token.
    pub hidden: usize,
    /// Attention heads.
    pub heads: usize,
    /// Layers.
    pub layers: usize,
    /// The most tokens in a sequence.
    pub window: usize,
    /// A classifier's labels; none for an embedder.
    pub labels: &'static [&'static str],
}

/// The default embedder's.
pub const EMBEDDER: Shape =
    Shape { model_type: "bert", hidden: 384, heads: 12, layers: 6, window: 256, labels: &[] };
/// The default reranker's.
pub const RERANKER: Shape = Shape { window: 512, labels: &["LABEL_0"], ..EMBEDDER };
/// The default NLI model's.
pub const NLI: Shape = Shape {
    model_type: "roberta",
    hidden: 768,
    labels: &["contradiction", "entailment", "neutral"],
    ..RERANKER
};

/// A text of so many tokens.
pub fn text(tokens: usize, rng: &mut Rng) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    (0..tokens).map(|_| words[rng.below(words.len())]).collect::<Vec<_>>().join(" ")
}

fn vocabulary() -> impl Iterator<Item = &'static str> {
    SPECIAL_TOKENS.into_iter().chain(WORDS.split(' '))
}

impl Shape {
    /// Saves a model in `folder`, laid out as transformers and sentence-transformers do.
    pub fn save(&self, folder: &Path, seed: u64) -> Result<()> {
        let pooling = folder.join("1_Pooling");
        std::fs::create_dir_all(&pooling).map_err(|error| Error::writing(folder, &error))?;
        let write =
            |name: &str, content: Value| write_bytes(&folder.join(name), content.to_string().as_bytes());
        write("config.json", self.config())?;
        write("tokenizer.json", tokenizer())?;
        write(
            "tokenizer_config.json",
            json!({ "tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]" }),
        )?;
        if self.labels.is_empty() {
            let module = |path, class| json!({ "name": class, "path": path, "type": format!("sentence_transformers.models.{class}") });
            let modules =
                [module("", "Transformer"), module("1_Pooling", "Pooling"), module("2", "Normalize")];
            write("modules.json", json!(modules))?;
            write(
                "1_Pooling/config.json",
                json!({ "word_embedding_dimension": self.hidden, "pooling_mode_mean_tokens": true }),
            )?;
        }
        let save = || candle_core::safetensors::save(&self.weights(seed)?, folder.join("model.safetensors"));
        save().map_err(Error::unexpected)
    }

    fn positions_and_segments(&self) -> (usize, usize) {
        match self.model_type {
            "bert" => (self.window, 2),
            "deberta-v2" => (self.window, 0),
            _ => (self.window + 2, 1),
        }
    }

    fn config(&self) -> Value {
        let labels: Map<_, _> =
            self.labels.iter().enumerate().map(|(id, label)| (id.to_string(), json!(label))).collect();
        let (positions, segments) = self.positions_and_segments();
        let mut config = json!({
            "model_type": self.model_type,
            "architectures": [if labels.is_empty() { "Model" } else { "ModelForSequenceClassification" }],
            "id2label": labels,
            "vocab_size": vocabulary().count(),
            "hidden_size": self.hidden,
            "intermediate_size": 4 * self.hidden,
            "num_attention_heads": self.heads,
            "num_hidden_layers": self.layers,
            "max_position_embeddings": positions,
            "type_vocab_size": segments,
            "pad_token_id": 1,
            "hidden_act": "gelu",
            "layer_norm_eps": 1e-5,
        });
        if self.model_type == "deberta-v2" {
            config["relative_attention"] = true.into();
            config["max_relative_positions"] = (-1).into();
            config["position_buckets"] = (self.window / 2).into();
            config["position_biased_input"] = false.into();
            config["pos_att_type"] = "p2c|c2p".into();
            config["share_att_key"] = true.into();
            config["norm_rel_ebd"] = "layer_norm".into();
            for training_only in ["hidden_dropout_prob", "attention_probs_dropout_prob", "initializer_range"]
            {
                config[training_only] = 0.0.into();
            }
        }
        config
    }

    fn weights(&self, seed: u64) -> candle_core::Result<HashMap<String, Tensor>> {
        let (hidden, wide, (positions, segments)) =
            (self.hidden, 4 * self.hidden, self.positions_and_segments());
        let name = self.model_type.trim_end_matches("-v2");
        let prefix = if self.labels.is_empty() { String::new() } else { format!("{name}.") };
        let mut random = RandomWeights { rng: Rng::new(seed), tensors: HashMap::new() };
        for (table, rows) in
            [("word", vocabulary().count()), ("position", positions), ("token_type", segments)]
        {
            random.add(format!("{prefix}embeddings.{table}_embeddings.weight"), &[rows, hidden], 0.0, 1.0)?;
        }
        random.norm(&format!("{prefix}embeddings.LayerNorm"), hidden)?;
        if self.model_type == "mpnet" {
            random.add(
                format!("{prefix}encoder.relative_attention_bias.weight"),
                &[32, self.heads],
                0.0,
                2.0,
            )?;
        }
        if self.model_type == "deberta-v2" {
            random.add(format!("{prefix}encoder.rel_embeddings.weight"), &[self.window, hidden], 0.0, 1.0)?;
            random.norm(&format!("{prefix}encoder.LayerNorm"), hidden)?;
        }
        let names = match self.model_type {
            "mpnet" => mpnet::LAYER,
            "deberta-v2" => deberta::LAYER,
            _ => bert::LAYER,
        };
        for index in 0..self.layers {
            let [query, key, value, mix, attention_norm, widen, narrow, output_norm] =
                names.of(&prefix, index);
            [query, key, value, mix].iter().try_for_each(|name| random.linear(name, hidden, hidden))?;
            [attention_norm, output_norm].iter().try_for_each(|name| random.norm(name, hidden))?;
            random.linear(&widen, hidden, wide)?;
            random.linear(&narrow, wide, hidden)?;
        }
        if !self.labels.is_empty() {
            let (first, second) = match self.model_type {
                "bert" => ("bert.pooler.dense", "classifier"),
                "deberta-v2" => ("pooler.dense", "classifier"),
                _ => ("classifier.dense", "classifier.out_proj"),
            };
            random.linear(first, hidden, hidden)?;
            random.linear(second, hidden, self.labels.len())?;
        }
        Ok(random.tensors)
    }
}

struct RandomWeights {
    rng: Rng,
    tensors: HashMap<String, Tensor>,
}

impl RandomWeights {
    fn add(&mut self, name: String, shape: &[usize], centre: f64, reach: f64) -> candle_core::Result<()> {
        let draw = |_| (centre + reach * (2.0 * self.rng.uniform() - 1.0)) as f32;
        let values: Vec<f32> = (0..shape.iter().product()).map(draw).collect();
        self.tensors.insert(name, Tensor::from_vec(values, shape, &Device::Cpu)?);
        Ok(())
    }

    /// The weights keep a layer's output about as large as its input, so that every layer matters.
    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> candle_core::Result<()> {
        self.add(format!("{name}.weight"), &[outputs, inputs], 0.0, (3.0 / inputs as f64).sqrt())?;
        self.add(format!("{name}.bias"), &[outputs], 0.0, 0.1)
    }

    fn norm(&mut self, name: &str, features: usize) -> candle_core::Result<()> {
        self.add(format!("{name}.weight"), &[features], 1.0, 0.2)?;
        self.add(format!("{name}.bias"), &[features], 0.0, 0.1)
    }
}

fn tokenizer() -> Value {
    let ids: Map<_, _> = vocabulary().enumerate().map(|(id, word)| (word.to_owned(), json!(id))).collect();
    let special = |(id, content)| {
        json!({ "id": id, "content": content, "special": true, "normalized": false,
                "single_word": false, "lstrip": false, "rstrip": false })
    };
    json!({
        "version": "1.0",
        "added_tokens": SPECIAL_TOKENS.into_iter().enumerate().map(special).collect::<Vec<_>>(),
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2] },
        "model": { "type": "WordLevel", "vocab": ids, "unk_token": "[UNK]" },
    })
}
