//! How a sentence-transformers model turns its tokens into one vector, from the files beside its weights.

use falsum_evidence::Result;
use falsum_evidence::wording::{listed, quoted};
use serde::Deserialize;
use serde_json::Value;

use super::{Config, Files};
use crate::encoder::{Activation, Pooling};
use crate::similarity::Similarity;

/// The names that sentence-transformers tries for the transformer's settings, in its order.
const SETTINGS_NAMES: [&str; 7] =
    ["bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"];

#[derive(Clone)]
pub(crate) struct Recipe {
    /// A plain transformer declares nothing. As in sentence-transformers, it gets mean pooling, or a
    /// generator its last token.
    pub is_declared: bool,
    pub pooling: Pooling,
    pub pools_prompt: bool,
    pub dense: Vec<DenseModule>,
    pub normalizes: bool,
    pub kept_dimensions: Option<usize>,
    pub window: Option<usize>,
    pub lowercases: bool,
    pub prompts: Prompts,
    pub similarity: Similarity,
}

/// A linear layer after the pooling.
#[derive(Clone)]
pub(crate) struct DenseModule {
    pub weights_file: String,
    pub outputs: usize,
    pub activation: Activation,
}

/// What is put before each text.
#[derive(Clone)]
pub(crate) struct Prompts {
    pub default: String,
    pub query: String,
    pub document: String,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

impl Module {
    fn kind(&self) -> &str {
        match self.class.starts_with("sentence_transformers.") {
            true => last_part(&self.class),
            false => &self.class,
        }
    }

    fn config(&self, files: &mut Files) -> Result<Value> {
        super::read_json(&files.require(&format!("{}/config.json", self.path))?)
    }
}

impl Recipe {
    pub fn read(files: &mut Files, config: &Config) -> Result<Self> {
        let modules: Option<Vec<Module>> = files.json("modules.json")?;
        let transformer = transformer_settings(files, modules.is_some())?;
        let model: Value = files.json("config_sentence_transformers.json")?.unwrap_or_default();
        let similarity = model["similarity_fn_name"].as_str().unwrap_or("cosine");
        let count = |value: &Value| value.as_u64().filter(|count| *count > 0).map(|count| count as usize);
        if let Some(key) = ["query_length", "document_length"].iter().find(|key| !transformer[key].is_null())
        {
            return Err(files.unsupported(format!("it sets `{key}`")));
        }
        check_is_plain(&transformer, config).map_err(|why| files.unsupported(why))?;
        let mut recipe = Self {
            is_declared: modules.is_some(),
            pooling: if config.is_generator() { Pooling::Last } else { Pooling::Mean },
            pools_prompt: true,
            dense: Vec::new(),
            normalizes: false,
            kept_dimensions: count(&model["truncate_dim"]),
            window: count(window_of(&transformer).map_err(|why| files.unsupported(why))?),
            lowercases: transformer["do_lower_case"] == true,
            prompts: Prompts::of(&model),
            similarity: Similarity::named(similarity)
                .ok_or_else(|| files.unsupported(format!("its similarity is {}", quoted(similarity))))?,
        };
        if let Some(modules) = modules {
            recipe.add_modules(files, &modules)?;
        }
        Ok(recipe)
    }

    fn add_modules(&mut self, files: &mut Files, modules: &[Module]) -> Result<()> {
        self.normalizes = modules.last().is_some_and(|last| last.kind() == "Normalize");
        let (pooling, dense) = match &modules[..modules.len() - usize::from(self.normalizes)] {
            [transformer, pooling, dense @ ..]
                if (transformer.kind(), transformer.path.as_str(), pooling.kind())
                    == ("Transformer", "", "Pooling")
                    && dense.iter().all(|module| module.kind() == "Dense") =>
            {
                (pooling.config(files)?, dense)
            }
            _ => {
                let kinds = listed(modules.iter().map(Module::kind));
                return Err(files.unsupported(format!("its modules are {kinds}")));
            }
        };
        self.pooling = pooling_of(&pooling).map_err(|why| files.unsupported(why))?;
        self.pools_prompt = pooling["include_prompt"] != false;
        self.dense = dense.iter().map(|module| dense_module(files, module)).collect::<Result<_>>()?;
        Ok(())
    }
}

/// Only a model that lists its modules can have one of the older names.
fn transformer_settings(files: &mut Files, is_declared: bool) -> Result<Value> {
    let names = SETTINGS_NAMES.iter().take(if is_declared { SETTINGS_NAMES.len() } else { 1 });
    let mut found = names.map(|name| files.json(&format!("sentence_{name}_config.json")));
    found.find_map(Result::transpose).unwrap_or(Ok(Value::Null))
}

/// These settings can wrap each text in a chat, or change the architecture that `config.json` describes.
fn check_is_plain(transformer: &Value, config: &Config) -> Result<(), String> {
    if !transformer["modality_config"]["message"].is_null() {
        return Err("it puts each text through a chat template".into());
    }
    let overrides =
        ["config_kwargs", "config_args"].into_iter().filter_map(|key| transformer[key].as_object());
    let is_idle = |name: &str| ["trust_remote_code", "use_cache"].contains(&name) || name.contains("dropout");
    match overrides.flatten().find(|(name, value)| !is_idle(name) && config.raw[name] != **value) {
        Some((name, _)) => Err(format!("its settings override {} in config.json", quoted(name))),
        None => Ok(()),
    }
}

/// The arguments of each call of the tokeniser override those that it was made with, and those override
/// `max_seq_length`. Any other argument of a call would change the tokens, and is refused.
fn window_of(transformer: &Value) -> Result<&Value, String> {
    let mut of_calls = None;
    for group in ["text", "common"] {
        for (name, value) in transformer["processing_kwargs"][group].as_object().into_iter().flatten() {
            match name.as_str() {
                "max_length" if *of_calls.get_or_insert(value) == value => {}
                "truncation" if *value == true || value == "longest_first" => {}
                "padding" | "pad_to_multiple_of" | "return_tensors" => {}
                _ => return Err(format!("its `processing_kwargs` set {} to {value}", quoted(name))),
            }
        }
    }
    let made_with = ["processor_kwargs", "tokenizer_args"].map(|key| &transformer[key]["model_max_length"]);
    Ok(of_calls
        .into_iter()
        .chain(made_with)
        .find(|value| !value.is_null())
        .unwrap_or(&transformer["max_seq_length"]))
}

/// Older files switch each mode on or off; newer ones name it.
fn pooling_of(config: &Value) -> Result<Pooling, String> {
    if !config.as_object().is_some_and(|keys| keys.keys().any(|key| key.starts_with("pooling_mode"))) {
        return Err("its pooling's config.json names no mode. If that file is damaged, delete it".into());
    }
    let modes: Vec<&str> = match &config["pooling_mode"] {
        Value::String(mode) => vec![mode],
        Value::Array(modes) => modes.iter().filter_map(Value::as_str).collect(),
        _ => {
            let switches = config.as_object().into_iter().flatten().filter(|(_, on)| **on == true);
            switches.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).collect()
        }
    };
    match modes[..] {
        [] | ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::First),
        ["max" | "max_tokens"] => Ok(Pooling::Max),
        ["lasttoken"] => Ok(Pooling::Last),
        _ => Err(format!("its pooling is {}", listed(modes))),
    }
}

fn dense_module(files: &mut Files, module: &Module) -> Result<DenseModule> {
    let config = module.config(files)?;
    let function = last_part(config["activation_function"].as_str().unwrap_or("Tanh"));
    let is_plain = config["use_residual"] != true
        && config["module_input_name"].as_str().is_none_or(|input| input == "sentence_embedding");
    match (Activation::named(&function.to_lowercase()), config["out_features"].as_u64()) {
        (Some(activation), Some(outputs @ 1..)) if is_plain => Ok(DenseModule {
            weights_file: format!("{}/model.safetensors", module.path),
            outputs: outputs as usize,
            activation,
        }),
        _ => Err(files.unsupported(format!("its module {} isn't a plain dense layer", quoted(&module.path)))),
    }
}

fn last_part(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

impl Prompts {
    /// The names are those that sentence-transformers' `encode_query` and `encode_document` look for.
    fn of(model: &Value) -> Self {
        let named = |name: &str| model["prompts"][name].as_str().filter(|prompt| !prompt.is_empty());
        let default = model["default_prompt_name"].as_str().and_then(named).unwrap_or_default();
        Self {
            default: default.into(),
            query: named("query").unwrap_or_default().into(),
            document: ["document", "passage", "corpus"]
                .into_iter()
                .find_map(named)
                .unwrap_or_default()
                .into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_window_is_the_one_that_the_tokeniser_is_called_with() {
        let mut settings = json!({ "max_seq_length": 256 });
        assert_eq!(window_of(&settings), Ok(&json!(256)));
        settings["tokenizer_args"] = json!({ "model_max_length": 64 });
        assert_eq!(window_of(&settings), Ok(&json!(64)));
        settings["processing_kwargs"] = json!({ "text": { "max_length": 16, "truncation": true } });
        assert_eq!(window_of(&settings), Ok(&json!(16)));
        for other in [json!({ "max_length": 32 }), json!({ "add_special_tokens": false })] {
            settings["processing_kwargs"]["common"] = other;
            assert!(window_of(&settings).is_err());
        }
    }
}
