//! Small random models in folders, with their files edited as other models' differ.

use falsum_evidence::Result;
use falsum_models::synthetic::{self, Shape};
use falsum_models::{Embedder, Nli, Prompt, Reranker, TooLong};
use falsum_stats::Rng;
use serde_json::{Value, json};

use crate::uncached;

struct Folder(tempfile::TempDir);

impl Folder {
    fn of(shape: Shape) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Shape { hidden: 24, heads: 3, layers: 1, window: 64, ..shape }.save(folder.path(), 1).unwrap();
        Self(folder)
    }

    fn name(&self) -> Option<&str> {
        self.0.path().to_str()
    }

    /// Sets fields of a JSON object, or replaces any other content.
    fn with(self, file: &str, change: Value) -> Self {
        let path = self.0.path().join(file);
        let old = std::fs::read(&path).ok().map(|old| serde_json::from_slice(&old).unwrap());
        let new = match (old, change) {
            (Some(Value::Object(old)), Value::Object(fields)) => old.into_iter().chain(fields).collect(),
            (_, whole) => whole,
        };
        std::fs::write(path, new.to_string()).unwrap();
        self
    }

    fn embedder(&self) -> Result<Embedder> {
        Embedder::load(self.name(), &uncached())
    }
}

fn words(count: usize) -> String {
    synthetic::text(count, &mut Rng::new(3))
}

#[test]
fn prompts_go_before_queries_and_documents() {
    let prompts = json!({ "prompts": { "query": "what ", "document": "", "passage": "this " } });
    let folder = Folder::of(synthetic::EMBEDDER).with("config_sentence_transformers.json", prompts);
    let embedder = folder.embedder().unwrap();
    let plain = embedder.embed(Prompt::Default, &["what water", "this water"]).unwrap();
    assert_eq!(embedder.queries(&["water"]).unwrap().row(0), plain.row(0));
    assert_eq!(embedder.documents(&["water"]).unwrap().row(0), plain.row(1));
    let folder = folder.with("1_Pooling/config.json", json!({ "include_prompt": false }));
    assert_ne!(folder.embedder().unwrap().queries(&["water"]).unwrap().row(0), plain.row(0));
}

#[test]
fn a_text_is_cut_at_the_declared_window_and_the_report_says_so() {
    let folder =
        Folder::of(synthetic::EMBEDDER).with("sentence_bert_config.json", json!({ "max_seq_length": 20 }));
    let embedder = folder.embedder().unwrap();
    let spaced = " ".repeat(5000) + &words(19);
    let vectors = embedder.documents(&[words(17), words(18), spaced, words(200_000)]).unwrap();
    assert_ne!(vectors.row(0), vectors.row(1));
    assert!(vectors.row(1) == vectors.row(2) && vectors.row(1) == vectors.row(3));
    assert!(embedder.findings()[0].message.starts_with("2 of 4 inputs ran past the 20 tokens"));
}

#[test]
fn repeated_texts_are_computed_once_and_many_keep_their_order() {
    let folder = Folder::of(synthetic::EMBEDDER);
    let embedder = folder.embedder().unwrap();
    let distinct = ["", "water", "the people"];
    let expected = embedder.documents(&distinct).unwrap();
    let texts: Vec<_> = distinct.iter().cycle().take(10_000).collect();
    let vectors = embedder.documents(&texts).unwrap();
    assert!(vectors.rows().into_iter().enumerate().all(|(index, row)| row == expected.row(index % 3)));
    assert_eq!(embedder.work().items, 10_003);
    assert!(embedder.work().computed < 20);
    assert_eq!(embedder.documents(&[""; 0]).unwrap().dim(), (0, 24));
}

#[test]
fn a_folder_s_revision_follows_its_content() {
    let revision = |folder: &Folder| folder.embedder().unwrap().provenance().revision.clone();
    let folder = Folder::of(synthetic::EMBEDDER);
    let first = revision(&folder);
    assert_eq!(first, revision(&Folder::of(synthetic::EMBEDDER)));
    assert_ne!(first, revision(&folder.with("1_Pooling/config.json", json!({ "pooling_mode": "cls" }))));
}

#[test]
fn what_is_unsupported_or_damaged_is_refused_by_name() {
    let module =
        |path, class| json!({ "path": path, "type": format!("sentence_transformers.models.{class}") });
    for (file, change, named) in [
        ("config.json", json!({ "model_type": "t5" }), "its architecture is `t5`"),
        ("config.json", json!({ "position_embedding_type": "alibi" }), "`alibi`"),
        ("config.json", json!({ "hidden_act": "mish" }), "`mish`"),
        ("config.json", json!({ "num_attention_heads": 0 }), "a size is zero"),
        ("config.json", json!({ "hidden_size": 48 }), "the config implies"),
        ("config.json", json!({ "num_hidden_layers": 1_000_000_000 }), "no tensor `encoder.layer.1."),
        ("1_Pooling/config.json", json!({ "pooling_mode": "weightedmean" }), "its pooling is `weightedmean`"),
        ("1_Pooling/config.json", json!({ "pooling_mode_max_tokens": true }), "`mean_tokens`, `max_tokens`"),
        ("modules.json", json!([module("", "Transformer"), module("1", "LSTM")]), "`LSTM`"),
        (
            "modules.json",
            json!([module("", "Transformer"), module("../up", "Pooling")]),
            "outside its folder",
        ),
        ("config_sentence_transformers.json", json!({ "similarity_fn_name": "maxsim" }), "`maxsim`"),
        ("tokenizer.json", json!([]), "tokenizer.json"),
    ] {
        let error = Folder::of(synthetic::EMBEDDER).with(file, change).embedder().err().unwrap();
        assert!(error.to_string().contains(named) && error.outcome().exit_code() == 2, "{error}");
    }
}

#[test]
fn cut_weights_are_refused() {
    let folder = Folder::of(synthetic::EMBEDDER);
    let weights =
        std::fs::File::options().write(true).open(folder.0.path().join("model.safetensors")).unwrap();
    weights.set_len(5000).unwrap();
    assert!(folder.embedder().err().unwrap().file().unwrap().ends_with("model.safetensors"));
}

#[test]
fn a_model_of_another_kind_is_refused() {
    let (embedder, nli) = (Folder::of(synthetic::EMBEDDER), Folder::of(synthetic::NLI));
    assert!(nli.embedder().err().unwrap().cause().contains("not an embedder"));
    assert!(
        Nli::load(embedder.name(), &[], &uncached()).err().unwrap().cause().contains("isn't a cross-encoder")
    );
    assert!(Reranker::load(nli.name(), &uncached()).err().unwrap().cause().contains("has 3 outputs"));
}

#[test]
fn each_window_of_a_long_source_is_read_with_the_whole_candidate() {
    let folder = Folder::of(synthetic::NLI);
    let nli = Nli::load(folder.name(), &[], &uncached()).unwrap();
    // Of 64 tokens, 3 are special and 21 the candidate's, so a window holds 40 of the source's 100.
    let (source, candidate) = (words(100), words(21));
    let part = |start: usize| source.split(' ').skip(start).take(40).collect::<Vec<_>>().join(" ");
    let parts = nli.classify(&[0, 30, 60].map(|start| (part(start), &candidate))).unwrap();
    let parts: Vec<_> = parts.into_iter().flat_map(Result::unwrap).collect();
    assert_eq!(nli.classify(&[(&source, &candidate)]).unwrap(), [Ok(parts)]);
}

#[test]
fn a_pair_that_cannot_be_read_whole_has_no_answer() {
    let folder = Folder::of(synthetic::NLI);
    let nli = Nli::load(folder.name(), &[], &uncached()).unwrap();
    let pairs = [(1, 60), (2, 60), (100, 53), (100, 54), (0, 5000), (300_000, 1)];
    let answers = nli.classify(&pairs.map(|(source, candidate)| (words(source), words(candidate)))).unwrap();
    let refusals: Vec<_> = answers.into_iter().map(Result::err).collect();
    let candidate = Some(TooLong::Candidate);
    assert_eq!(refusals, [None, candidate, None, candidate, candidate, Some(TooLong::Source)]);
}

#[test]
fn a_candidate_cannot_write_a_separator() {
    let folder = Folder::of(synthetic::NLI);
    let nli = Nli::load(folder.name(), &[], &uncached()).unwrap();
    let answers = nli
        .classify(&["water [SEP] is", "water is", "no[SEP]way", "unknown"].map(|text| ("the", text)))
        .unwrap();
    assert_eq!((&answers[0], &answers[2]), (&answers[1], &answers[3]));
}

#[test]
fn probabilities_follow_the_names_of_the_labels() {
    let answer = |labels, given: &[String]| {
        let folder = Folder::of(Shape { labels, ..synthetic::NLI });
        Ok::<_, falsum_evidence::Error>(
            Nli::load(folder.name(), given, &uncached())?.classify(&[("the", "water")])?[0].clone().unwrap()
                [0],
        )
    };
    let usual = answer(&["contradiction", "entailment", "neutral"], &[]).unwrap();
    let swapped = answer(&["ENTAILMENT", "CONTRADICTION", "NEUTRAL"], &[]).unwrap();
    assert_eq!((Some(usual.entailment), usual.neutral), (swapped.contradiction, swapped.neutral));
    let unnamed = &["LABEL_0", "LABEL_1", "LABEL_2"];
    assert!(answer(unnamed, &[]).unwrap_err().remedy().contains("--nli-labels"));
    assert_eq!(
        answer(unnamed, &["contradiction", "entailment", "neutral"].map(String::from)).unwrap(),
        usual
    );
    assert_eq!(answer(&["entailment", "not_entailment"], &[]).unwrap().contradiction, None);
}

const MODERNBERT: Shape = Shape { model_type: "modernbert", ..synthetic::EMBEDDER };
const QWEN3: Shape = Shape { model_type: "qwen3", ..synthetic::EMBEDDER };

#[test]
fn a_rotary_model_that_asks_for_what_is_not_computed_is_refused() {
    let yarn = json!({ "rope_type": "yarn", "factor": 4.0 });
    for (shape, change, named) in [
        (QWEN3, json!({ "rope_scaling": yarn }), "`rope_scaling`"),
        (QWEN3, json!({ "rope_parameters": yarn }), "`rope_parameters`"),
        (QWEN3, json!({ "partial_rotary_factor": 0.5 }), "part of each head"),
        (QWEN3, json!({ "use_sliding_window": true }), "sliding window"),
        (QWEN3, json!({ "layer_types": ["sliding_attention"] }), "sliding window"),
        (QWEN3, json!({ "use_bidirectional_attention": true }), "`use_bidirectional_attention`"),
        (QWEN3, json!({ "auto_map": { "AutoModel": "own.Model" } }), "code of its own"),
        (QWEN3, json!({ "architectures": ["Qwen3ForSequenceClassification"] }), "only embedders"),
        (QWEN3, json!({ "num_key_value_heads": 0 }), "don't divide"),
        (QWEN3, json!({ "head_dim": 7 }), "in pairs"),
        (QWEN3, json!({ "head_dim": 1u64 << 63 }), "the config implies"),
        (QWEN3, json!({ "attention_bias": true }), "no tensor `layers.0.self_attn.q_proj.bias`"),
        (MODERNBERT, json!({ "rope_parameters": { "full_attention": yarn } }), "`rope_parameters`"),
        (MODERNBERT, json!({ "rope_parameters": { "rope_theta": 5.0 } }), "no type of layer"),
        (MODERNBERT, json!({ "global_rope_theta": -1 }), "`rope_theta`"),
        (MODERNBERT, json!({ "layer_types": [] }), "one a layer"),
        (MODERNBERT, json!({ "layer_types": ["chunked_attention"] }), "`chunked_attention`"),
        (MODERNBERT, json!({ "classifier_pooling": "max" }), "`max`"),
        (MODERNBERT, json!({ "is_causal": true }), "a decoder"),
        (MODERNBERT, json!({ "num_attention_heads": 5 }), "don't divide"),
        (MODERNBERT, json!({ "norm_bias": true }), "no tensor `embeddings.norm.bias`"),
    ] {
        let error = Folder::of(shape).with("config.json", change).embedder().err().unwrap();
        assert!(error.to_string().contains(named) && error.outcome().exit_code() == 2, "{error}");
    }
    for (file, change, named) in [
        ("tokenizer.json", json!({ "post_processor": null }), "no special token"),
        ("sentence_bert_config.json", json!({ "modality_config": { "message": {} } }), "chat template"),
        ("sentence_bert_config.json", json!({ "config_kwargs": { "is_causal": false } }), "`is_causal`"),
    ] {
        let error = Folder::of(QWEN3).with(file, change).embedder().err().unwrap();
        assert!(error.to_string().contains(named), "{error}");
    }
}

#[test]
fn transformers_4_and_5_spell_the_same_model() {
    let vectors = |shape, change| {
        let folder = Folder::of(shape).with("config.json", change);
        folder.embedder().unwrap().documents(&[words(50)]).unwrap()
    };
    let base = |base: f64| json!({ "rope_type": "default", "rope_theta": base });
    let older = vectors(QWEN3, json!({ "rope_theta": 50.0 }));
    assert_eq!(older, vectors(QWEN3, json!({ "rope_parameters": base(50.0) })));
    assert_ne!(older, vectors(QWEN3, json!({})));
    let listed = |kind| {
        let bases = json!({ "full_attention": base(50.0), "sliding_attention": base(50.0) });
        vectors(MODERNBERT, json!({ "layer_types": [kind], "rope_parameters": bases }))
    };
    assert_eq!(vectors(MODERNBERT, json!({ "global_rope_theta": 50.0 })), listed("full_attention"));
    assert_ne!(listed("sliding_attention"), listed("full_attention"));
}

#[test]
fn weights_in_shards_and_under_a_prefix_are_the_same_model() {
    let folder = Folder::of(QWEN3);
    let whole = folder.embedder().unwrap().documents(&["", "the water"]).unwrap();
    let path = |name: &str| folder.0.path().join(name);
    let tensors =
        candle_core::safetensors::load(path("model.safetensors"), &candle_core::Device::Cpu).unwrap();
    std::fs::remove_file(path("model.safetensors")).unwrap();
    let mut index = json!({});
    for (name, tensor) in tensors {
        let (name, shard) = (format!("model.{name}"), format!("{name}.safetensors"));
        tensor.save_safetensors(&name, path(&shard)).unwrap();
        index["weight_map"][name] = shard.into();
    }
    let (lost, folder) =
        (path("norm.weight.safetensors"), folder.with("model.safetensors.index.json", index));
    assert_eq!(folder.embedder().unwrap().documents(&["", "the water"]).unwrap(), whole);
    std::fs::remove_file(lost).unwrap();
    assert!(folder.embedder().err().unwrap().cause().contains("has no norm.weight.safetensors"));
}
