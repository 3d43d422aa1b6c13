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
    /// `bert`, `roberta`, `mpnet`, `deberta-v2`, `modernbert` or `qwen3`.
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
    /// Features a token inside the MLP; by default, four times `hidden`.
    pub wide: Option<usize>,
    /// Qwen3's features a head; by default, its share of `hidden`, made even. ModernBERT's share must be even.
    pub head_size: Option<usize>,
    /// Qwen3's heads of keys; by default, half of an even number of `heads`, and otherwise one.
    pub key_heads: Option<usize>,
}

/// The default embedder's.
pub const EMBEDDER: Shape = Shape {
    model_type: "bert",
    hidden: 384,
    heads: 12,
    layers: 6,
    window: 256,
    labels: &[],
    wide: None,
    head_size: None,
    key_heads: None,
};
/// The default reranker's.
pub const RERANKER: Shape = Shape { window: 512, labels: &["LABEL_0"], ..EMBEDDER };
/// The default NLI model's.
pub const NLI: Shape = Shape {
    model_type: "roberta",
    hidden: 768,
    labels: &["contradiction", "entailment", "neutral"],
    ..RERANKER
};

/// ModernBERT-base's, as an embedder.
pub const MODERNBERT: Shape =
    Shape { model_type: "modernbert", hidden: 768, layers: 22, window: 8192, wide: Some(1152), ..EMBEDDER };
/// Qwen3-Embedding-0.6B's, but for its vocabulary.
pub const QWEN3: Shape = Shape {
    model_type: "qwen3",
    hidden: 1024,
    heads: 16,
    layers: 28,
    window: 32_768,
    wide: Some(3072),
    head_size: Some(128),
    ..EMBEDDER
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
        let is_decoder = self.model_type == "qwen3";
        write("tokenizer.json", tokenizer(is_decoder))?;
        write(
            "tokenizer_config.json",
            json!({ "tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]" }),
        )?;
        if self.labels.is_empty() {
            let module = |path, class| json!({ "name": class, "path": path, "type": format!("sentence_transformers.models.{class}") });
            let modules =
                [module("", "Transformer"), module("1_Pooling", "Pooling"), module("2", "Normalize")];
            write("modules.json", json!(modules))?;
            let mode = if is_decoder { "pooling_mode_lasttoken" } else { "pooling_mode_mean_tokens" };
            write("1_Pooling/config.json", json!({ "word_embedding_dimension": self.hidden, mode: true }))?;
        }
        let save = || candle_core::safetensors::save(&self.weights(seed)?, folder.join("model.safetensors"));
        save().map_err(Error::unexpected)
    }

    fn positions_and_segments(&self) -> (usize, usize) {
        match self.model_type {
            "bert" => (self.window, 2),
            "deberta-v2" | "modernbert" | "qwen3" => (self.window, 0),
            _ => (self.window + 2, 1),
        }
    }

    fn wide(&self) -> usize {
        self.wide.unwrap_or(4 * self.hidden)
    }

    fn head_size(&self) -> usize {
        self.head_size.unwrap_or((self.hidden / self.heads).next_multiple_of(2))
    }

    fn key_heads(&self) -> usize {
        self.key_heads.unwrap_or(if self.heads.is_multiple_of(2) { self.heads / 2 } else { 1 })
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
            "intermediate_size": self.wide(),
            "num_attention_heads": self.heads,
            "num_hidden_layers": self.layers,
            "max_position_embeddings": positions,
            "type_vocab_size": segments,
            "pad_token_id": 1,
            "hidden_act": "gelu",
            "layer_norm_eps": 1e-5,
        });
        let own = match self.model_type {
            "deberta-v2" => json!({
                "relative_attention": true,
                "max_relative_positions": -1,
                "position_buckets": self.window / 2,
                "position_biased_input": false,
                "pos_att_type": "p2c|c2p",
                "share_att_key": true,
                "norm_rel_ebd": "layer_norm",
                "hidden_dropout_prob": 0.0,
                "attention_probs_dropout_prob": 0.0,
                "initializer_range": 0.0,
            }),
            "modernbert" => json!({
                "global_attn_every_n_layers": 3,
                "global_rope_theta": 160_000.0,
                "local_rope_theta": 10_000.0,
                "local_attention": 128.min(self.window / 2),
                "classifier_pooling": "mean",
            }),
            "qwen3" => json!({
                "hidden_act": "silu",
                "head_dim": self.head_size(),
                "num_key_value_heads": self.key_heads(),
                "rms_norm_eps": 1e-6,
                "rope_theta": 1e6,
                "attention_bias": false,
                "use_sliding_window": false,
            }),
            _ => json!({}),
        };
        own.as_object().into_iter().flatten().for_each(|(key, value)| config[key] = value.clone());
        config
    }

    fn weights(&self, seed: u64) -> candle_core::Result<HashMap<String, Tensor>> {
        let mut random = RandomWeights { rng: Rng::new(seed), tensors: HashMap::new() };
        match self.model_type {
            "modernbert" => self.add_modernbert(&mut random)?,
            "qwen3" => self.add_qwen3(&mut random)?,
            _ => self.add_bert(&mut random)?,
        }
        Ok(random.tensors)
    }

    fn add_modernbert(&self, random: &mut RandomWeights) -> candle_core::Result<()> {
        let (hidden, wide, prefix) =
            (self.hidden, self.wide(), if self.labels.is_empty() { "" } else { "model." });
        random.add(
            format!("{prefix}embeddings.tok_embeddings.weight"),
            &[vocabulary().count(), hidden],
            0.0,
            1.0,
        )?;
        random.scale(&format!("{prefix}embeddings.norm"), hidden)?;
        for index in 0..self.layers {
            let name = |part| format!("{prefix}layers.{index}.{part}");
            if index > 0 {
                random.scale(&name("attn_norm"), hidden)?;
            }
            random.matrix(&name("attn.Wqkv"), hidden, 3 * hidden)?;
            random.matrix(&name("attn.Wo"), hidden, hidden)?;
            random.scale(&name("mlp_norm"), hidden)?;
            random.matrix(&name("mlp.Wi"), hidden, 2 * wide)?;
            random.matrix(&name("mlp.Wo"), wide, hidden)?;
        }
        random.scale(&format!("{prefix}final_norm"), hidden)?;
        if !self.labels.is_empty() {
            random.matrix("head.dense", hidden, hidden)?;
            random.scale("head.norm", hidden)?;
            random.linear("classifier", hidden, self.labels.len())?;
        }
        Ok(())
    }

    fn add_qwen3(&self, random: &mut RandomWeights) -> candle_core::Result<()> {
        let (hidden, wide, size) = (self.hidden, self.wide(), self.head_size());
        let (queries, keys) = (self.heads * size, self.key_heads() * size);
        random.add("embed_tokens.weight".into(), &[vocabulary().count(), hidden], 0.0, 1.0)?;
        for index in 0..self.layers {
            for (part, inputs, outputs) in [
                ("self_attn.q_proj", hidden, queries),
                ("self_attn.k_proj", hidden, keys),
                ("self_attn.v_proj", hidden, keys),
                ("self_attn.o_proj", queries, hidden),
                ("mlp.gate_proj", hidden, wide),
                ("mlp.up_proj", hidden, wide),
                ("mlp.down_proj", wide, hidden),
            ] {
                random.matrix(&format!("layers.{index}.{part}"), inputs, outputs)?;
            }
            for (part, features) in [
                ("input_layernorm", hidden),
                ("post_attention_layernorm", hidden),
                ("self_attn.q_norm", size),
                ("self_attn.k_norm", size),
            ] {
                random.scale(&format!("layers.{index}.{part}"), features)?;
            }
        }
        random.scale("norm", hidden)
    }

    /// BERT, and the families that are described by how they differ from it.
    fn add_bert(&self, random: &mut RandomWeights) -> candle_core::Result<()> {
        let (hidden, wide, (positions, segments)) = (self.hidden, self.wide(), self.positions_and_segments());
        let name = self.model_type.trim_end_matches("-v2");
        let prefix = if self.labels.is_empty() { String::new() } else { format!("{name}.") };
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
        Ok(())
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
    fn matrix(&mut self, name: &str, inputs: usize, outputs: usize) -> candle_core::Result<()> {
        self.add(format!("{name}.weight"), &[outputs, inputs], 0.0, (3.0 / inputs as f64).sqrt())
    }

    fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> candle_core::Result<()> {
        self.matrix(name, inputs, outputs)?;
        self.add(format!("{name}.bias"), &[outputs], 0.0, 0.1)
    }

    fn scale(&mut self, name: &str, features: usize) -> candle_core::Result<()> {
        self.add(format!("{name}.weight"), &[features], 1.0, 0.2)
    }

    fn norm(&mut self, name: &str, features: usize) -> candle_core::Result<()> {
        self.scale(name, features)?;
        self.add(format!("{name}.bias"), &[features], 0.0, 0.1)
    }
}

/// A decoder's opens with no special token, and ends with one.
fn tokenizer(is_decoder: bool) -> Value {
    let (text, end) = (
        |id| json!({ "Sequence": { "id": id, "type_id": 0 } }),
        json!({ "SpecialToken": { "id": "[SEP]", "type_id": 0 } }),
    );
    let template = match is_decoder {
        true => json!({
            "type": "TemplateProcessing",
            "single": [text("A"), end],
            "pair": [text("A"), text("B"), end],
            "special_tokens": { "[SEP]": { "id": "[SEP]", "ids": [2], "tokens": ["[SEP]"] } },
        }),
        false => json!({ "type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2] }),
    };
    let ids: Map<_, _> = vocabulary().enumerate().map(|(id, word)| (word.to_owned(), json!(id))).collect();
    let special = |(id, content)| {
        json!({ "id": id, "content": content, "special": true, "normalized": false,
                "single_word": false, "lstrip": false, "rstrip": false })
    };
    json!({
        "version": "1.0",
        "added_tokens": SPECIAL_TOKENS.into_iter().enumerate().map(special).collect::<Vec<_>>(),
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "post_processor": template,
        "model": { "type": "WordLevel", "vocab": ids, "unk_token": "[UNK]" },
    })
}
