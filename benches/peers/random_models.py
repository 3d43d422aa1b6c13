"""Small ModernBERT and Qwen3 models with seeded random weights, saved by the libraries themselves."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Normalize, Transformer
from sentence_transformers.sentence_transformer.modules import Pooling
from tokenizers.processors import TemplateProcessing

MODERNBERT = "answerdotai/ModernBERT-base"
BIASES: dict[str, Any] = dict.fromkeys(["norm_bias", "attention_bias", "mlp_bias", "classifier_bias"], True)
NLI_LABELS = ["entailment", "neutral", "contradiction"]
QWEN3_PROMPTS = {
    "query": "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery:",
    "document": "",
}
END = "<|endoftext|>"


def randomised(model: Any) -> Any:
    """A new model's weights are too small for its layers to matter, and its norms and biases do nothing."""
    torch.manual_seed(1)
    for name, tensor in model.named_parameters():
        if tensor.ndim == 2:
            tensor.data.normal_(0, 1 if "embed" in name else tensor.shape[1] ** -0.5)
        else:
            tensor.data.normal_(0 if name.endswith("bias") else 1, 0.2)
    return model


def as_transformers_4(folder: Path, **older: Any) -> None:
    """Spell a config as the models on the hub do."""
    config = json.loads((folder / "config.json").read_text())
    del config["rope_parameters"], config["layer_types"]
    (folder / "config.json").write_text(json.dumps(config | older))


def modernbert(folder: Path, labels: list[str] | None = None, **settings: Any) -> None:
    sizes = {"hidden_size": 96, "intermediate_size": 150, "num_hidden_layers": 4, "num_attention_heads": 3}
    config = transformers.ModernBertConfig(**sizes, **settings)
    if labels:
        config.id2label, config.label2id = (
            dict(enumerate(labels)),
            {name: at for at, name in enumerate(labels)},
        )
    kind = transformers.ModernBertForSequenceClassification if labels else transformers.ModernBertModel
    randomised(kind(config)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(MODERNBERT).save_pretrained(folder)


def add_pooling(folder: Path, mode: str, **more: Any) -> None:
    transformer = Transformer(str(folder))
    modules = [transformer, Pooling(transformer.get_embedding_dimension(), mode), Normalize()]
    pooled = folder.with_name("pooled")
    SentenceTransformer(modules=modules, **more).save(str(pooled), create_model_card=False)
    # The weights stay as they were saved: in shards, in bf16 or under a prefix.
    for path in pooled.iterdir():
        if not (folder / path.name).exists() and path.name != "model.safetensors":
            path.rename(folder / path.name)
    shutil.rmtree(pooled)


def modernbert_embedder(folder: Path) -> None:
    layers = ["sliding_attention", "full_attention", "full_attention", "sliding_attention"]
    bases = {"full_attention": 80_000.0, "sliding_attention": 500.0}
    rope = {kind: {"rope_type": "default", "rope_theta": base} for kind, base in bases.items()}
    modernbert(folder, layer_types=layers, rope_parameters=rope, local_attention=50, hidden_activation="silu")
    add_pooling(folder, "cls")


def older_modernbert_nli(folder: Path) -> None:
    modernbert(folder, NLI_LABELS, classifier_pooling="mean")
    as_transformers_4(folder, global_attn_every_n_layers=2, global_rope_theta=5e4, local_rope_theta=2e3)


def qwen3(
    folder: Path, kind: Any, dtype: torch.dtype = torch.float32, shard: str = "1GB", **settings: Any
) -> None:
    """Its tokenizer is Qwen's, with another vocabulary, and ends a text as Qwen3-Embedding's does."""
    other = transformers.AutoTokenizer.from_pretrained(MODERNBERT).backend_tokenizer
    pieces = json.loads(other.to_str())["model"]
    tokenizer = transformers.Qwen2Tokenizer(pieces["vocab"], [tuple(merge) for merge in pieces["merges"]])
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        single=f"$A {END}", pair=f"$A $B {END}", special_tokens=[(END, tokenizer.eos_token_id)]
    )
    tokenizer.model_max_length = 131_072
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 80, "intermediate_size": 200, "num_hidden_layers": 2, "head_dim": 128}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.Qwen3Config(vocab_size=len(tokenizer), rope_theta=1e6, **(sizes | heads | settings))
    randomised(kind(config)).to(dtype).save_pretrained(folder, max_shard_size=shard)


def qwen3_embedder(folder: Path, **settings: Any) -> None:
    qwen3(folder, transformers.Qwen3Model, **settings)
    add_pooling(folder, "lasttoken", prompts=QWEN3_PROMPTS)


def older_sharded_qwen3(folder: Path) -> None:
    qwen3(folder, transformers.Qwen3ForCausalLM, torch.bfloat16, shard="200KB", attention_bias=True)
    add_pooling(folder, "lasttoken", prompts=QWEN3_PROMPTS, truncate_dim=48)
    as_transformers_4(folder, rope_theta=5e5, rope_scaling=None)


def bidirectional_qwen3(folder: Path) -> None:
    qwen3(folder, transformers.Qwen3Model, is_causal=False)
    add_pooling(folder, "mean")


SAVERS: dict[str, Callable[[Path], None]] = {
    "modernbert-embedder": modernbert_embedder,
    "modernbert-nli-with-biases": partial(modernbert, labels=NLI_LABELS, **BIASES),
    "modernbert-nli-of-transformers-4": older_modernbert_nli,
    "modernbert-reranker": partial(
        modernbert, labels=["LABEL_0"], classifier_pooling="mean", classifier_activation="silu"
    ),
    "qwen3-embedder": qwen3_embedder,
    "qwen3-of-two-heads": partial(qwen3_embedder, num_attention_heads=2, num_key_value_heads=1),
    "qwen3-bf16-shards-of-transformers-4": older_sharded_qwen3,
    "qwen3-bidirectional": bidirectional_qwen3,
    "qwen3-without-modules": partial(qwen3, kind=transformers.Qwen3ForCausalLM),
}
