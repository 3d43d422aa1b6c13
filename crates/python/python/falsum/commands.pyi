# Written by `make python-stubs`, from the command line's own definition.
# fmt: off
from typing import Literal, TypedDict

from typing_extensions import Unpack

from .inputs import Critic, Data, FilePath, Measure, Named, Range, Several, Text
from .result import Result

class _Common(TypedDict, total=False):
    html: FilePath | None
    title: Text | None
    seed: int
    alpha: float
    threads: int | None
    on_inconclusive: Literal["pass", "fail"] | None
    encoding: Named[Text] | None

def demo(
    *, model: Named[Text] | None = ..., device: Literal["auto", "cpu", "cuda"] = ...,
    precision: Literal["f32", "f16", "bf16", "int8"] = ..., no_cache: bool = ...,
    nli_labels: Several[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Gate retrievers and calibrate critics on built-in data."""

def retrieve(
    collection: FilePath | None = ..., *, method: Literal["bm25", "dense", "hybrid"] | None = ...,
    output: FilePath | None = ..., k: int = ..., rerank: Text | bool | None = ...,
    rerank_depth: int | None = ..., k1: float = ..., b: float = ..., split: Text | None = ...,
    corpus: Data | None = ..., queries: Data | None = ..., passages: bool = ...,
    doc_column: Text | None = ..., text: Several[Text] | None = ..., query_column: Text | None = ...,
    query_text_column: Text | None = ..., query_sheet: Text | None = ..., query_rows: Text | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    doc_embeddings: Data | None = ..., query_embeddings: Data | None = ..., doc_ids: Data | None = ...,
    query_ids: Data | None = ..., embed_url: Text | None = ..., embed_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ...,
    similarity: Literal["cosine", "dot", "euclidean", "manhattan"] | None = ...,
    model: Named[Text] | None = ..., device: Literal["auto", "cpu", "cuda"] = ...,
    precision: Literal["f32", "f16", "bf16", "int8"] = ..., no_cache: bool = ...,
    nli_labels: Several[Text] | None = ..., query_prompt: Text | None = ...,
    document_prompt: Text | None = ..., dimensions: int | None = ..., **common: Unpack[_Common],
) -> Result:
    """Rank a corpus for each query with BM25, embeddings or both, and write the run."""

def rerank(
    run: Data, *, output: FilePath | None = ..., depth: int = ..., qrels: Data | None = ...,
    measure: Text | None = ..., collection: FilePath | None = ..., split: Text | None = ...,
    corpus: Data | None = ..., queries: Data | None = ..., passages: bool = ...,
    doc_column: Text | None = ..., text: Several[Text] | None = ..., query_column: Text | None = ...,
    query_text_column: Text | None = ..., query_sheet: Text | None = ..., query_rows: Text | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    missing: Literal["zero", "skip", "error"] = ..., no_answer: Literal["zero", "skip"] = ...,
    duplicates: Literal["error", "best"] = ..., rank_by: Literal["score", "rank"] | None = ...,
    lower_is_better: bool = ..., doc_id: Text | None = ..., drop_self_hits: bool = ...,
    score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., model: Named[Text] | None = ...,
    device: Literal["auto", "cpu", "cuda"] = ..., precision: Literal["f32", "f16", "bf16", "int8"] = ...,
    no_cache: bool = ..., nli_labels: Several[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Reorder the top of any run with a cross-encoder, and test that it beats its candidates."""

def fuse(
    *runs: Data, output: FilePath | None = ..., method: Literal["rrf", "sum"] | None = ...,
    norm: Literal["min-max", "z"] | None = ..., rrf_k: float | None = ...,
    weights: Several[float] | None = ..., tune: Data | None = ..., measure: Text | None = ...,
    folds: int = ..., k: int | None = ..., depth: int | None = ..., query_column: Text | None = ...,
    doc_column: Text | None = ..., rows: Text | None = ..., sheet: Text | None = ...,
    missing: Literal["zero", "skip", "error"] = ..., no_answer: Literal["zero", "skip"] = ...,
    duplicates: Literal["error", "best"] = ..., rank_by: Literal["score", "rank"] | None = ...,
    lower_is_better: bool = ..., doc_id: Text | None = ..., drop_self_hits: bool = ...,
    score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Fuse several runs into one, with weights that are given or tuned out of fold."""

def embed(
    table: Data, *, text: Several[Text], id: Text | None = ..., output: FilePath | None = ...,
    prompt_name: Literal["default", "query", "document"] = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., model: Named[Text] | None = ...,
    device: Literal["auto", "cpu", "cuda"] = ..., precision: Literal["f32", "f16", "bf16", "int8"] = ...,
    no_cache: bool = ..., nli_labels: Several[Text] | None = ..., query_prompt: Text | None = ...,
    document_prompt: Text | None = ..., dimensions: int | None = ..., **common: Unpack[_Common],
) -> Result:
    """Write an embedding for each row of a table."""

def eval(
    qrels: Data | None = ..., *runs: Data, suite: Data | None = ..., human: Data | None = ...,
    measure: Several[Text] | None = ..., relevance_level: int = ..., per_query: bool = ...,
    no_intervals: bool = ..., min: Named[Text] | None = ..., queries: Data | None = ...,
    query_sheet: Text | None = ..., query_rows: Text | None = ..., by: Text | None = ...,
    cluster: Text | None = ..., depth: int | None = ..., query_column: Text | None = ...,
    doc_column: Text | None = ..., rows: Text | None = ..., sheet: Text | None = ...,
    missing: Literal["zero", "skip", "error"] = ..., no_answer: Literal["zero", "skip"] = ...,
    duplicates: Literal["error", "best"] = ..., rank_by: Literal["score", "rank"] | None = ...,
    lower_is_better: bool = ..., doc_id: Text | None = ..., drop_self_hits: bool = ...,
    score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Score runs against judgements, and say what could overturn the figures."""

def gate(
    qrels: Data | None = ..., run: Data | None = ..., *, bench: Data | None = ..., suite: Data | None = ...,
    candidates: Data | None = ..., measure: Text | Measure | None = ..., pool: Data | None = ...,
    pool_size: int | None = ..., tau: float | None = ..., trials: int | None = ...,
    shuffles: int | None = ..., rule: Literal["full", "published"] = ..., depth: int | None = ...,
    query_column: Text | None = ..., doc_column: Text | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., missing: Literal["zero", "skip", "error"] = ...,
    no_answer: Literal["zero", "skip"] = ..., duplicates: Literal["error", "best"] = ...,
    rank_by: Literal["score", "rank"] | None = ..., lower_is_better: bool = ..., doc_id: Text | None = ...,
    drop_self_hits: bool = ..., score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Check that a retrieval score comes from reading the query."""

def compare(
    qrels: Data | None = ..., *runs: Data, scores: Data | None = ..., suite: Data | None = ...,
    against: Text | None = ..., human: Data | None = ..., header: bool = ..., no_header: bool = ...,
    measure: Several[Text] | None = ..., all_pairs: bool = ..., test: Literal["permutation", "t"] = ...,
    correction: Literal["holm", "tukey", "max-t"] | None = ..., resamples: int | None = ...,
    require: Literal["better", "not-worse", "equivalent"] | None = ..., sequential: bool = ...,
    margin: float | None = ..., queries: Data | None = ..., query_sheet: Text | None = ...,
    query_rows: Text | None = ..., by: Text | None = ..., cluster: Text | None = ..., depth: int | None = ...,
    query_column: Text | None = ..., doc_column: Text | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., missing: Literal["zero", "skip", "error"] = ...,
    no_answer: Literal["zero", "skip"] = ..., duplicates: Literal["error", "best"] = ...,
    rank_by: Literal["score", "rank"] | None = ..., lower_is_better: bool = ..., doc_id: Text | None = ...,
    drop_self_hits: bool = ..., score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., answers: Data | None = ...,
    candidate: Text | None = ..., round: int | None = ..., versions: Text | None = ...,
    grades: Range | None = ..., label: Several[Text] = ..., stop_label: Several[Text] | None = ...,
    pass_label: Several[Text] | None = ..., label_threshold: float | None = ...,
    combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Test whether runs are better than a baseline, and say what could overturn that."""

def score(
    table: Data, *, critic: Named[str | Critic] | None = ..., output: FilePath | None = ...,
    explain: bool = ..., replace: bool = ..., source: Text | None = ..., candidate: Text | None = ...,
    question: Text | None = ..., patterns: Data | None = ..., prompt: Data | None = ...,
    red_prompt: Data | None = ..., model: Named[Text] | None = ...,
    device: Literal["auto", "cpu", "cuda"] = ..., precision: Literal["f32", "f16", "bf16", "int8"] = ...,
    no_cache: bool = ..., nli_labels: Several[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., **common: Unpack[_Common],
) -> Result:
    """Add each critic's P(stop) to a table: the probability that the candidate should not go out."""

def calibrate(
    table: Data, *, min: Named[Text] | None = ..., max: Named[Text] | None = ..., bins: int = ...,
    by: Several[Text] | None = ..., cluster: Text | None = ..., mistakes: int = ...,
    text: Several[Text] | None = ..., candidate: Text | None = ..., source: Text | None = ...,
    recalibrate: Several[Literal["platt", "isotonic"]] | None = ..., output: FilePath | None = ...,
    where: Named[Text] | None = ..., label: Several[Text] = ..., stop_label: Several[Text] | None = ...,
    pass_label: Several[Text] | None = ..., label_threshold: float | None = ...,
    combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., **common: Unpack[_Common],
) -> Result:
    """Measure how far each critic can be trusted, against labels."""

def calibrate_apply(
    recalibration: Data, table: Data, *, output: FilePath | None = ..., replace: bool = ...,
    join: Data | None = ..., id: Text | None = ..., score_words: Named[Text] | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    **common: Unpack[_Common],
) -> Result:
    """Recalibrate new scores with a saved fit."""

def route_fit(
    table: Data, *, max_error: float, max_missed: float | None = ..., confidence: float | None = ...,
    cost: Named[Text] | None = ..., defer_cost: float | None = ..., fallback: Text | None = ...,
    cluster: Text | None = ..., learn_share: float | None = ..., attempt: int | None = ...,
    output: FilePath | None = ..., where: Named[Text] | None = ..., label: Several[Text] = ...,
    stop_label: Several[Text] | None = ..., pass_label: Several[Text] | None = ...,
    label_threshold: float | None = ..., combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., source: Text | None = ...,
    candidate: Text | None = ..., question: Text | None = ..., patterns: Data | None = ...,
    prompt: Data | None = ..., red_prompt: Data | None = ..., model: Named[Text] | None = ...,
    device: Literal["auto", "cpu", "cuda"] = ..., precision: Literal["f32", "f16", "bf16", "int8"] = ...,
    no_cache: bool = ..., nli_labels: Several[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Fit a policy on labelled scores, or say how many labels it would take."""

def route_apply(
    policy: Data, table: Data, *, output: FilePath | None = ..., replace: bool = ..., explain: bool = ...,
    join: Data | None = ..., id: Text | None = ..., score_words: Named[Text] | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    source: Text | None = ..., candidate: Text | None = ..., question: Text | None = ...,
    patterns: Data | None = ..., prompt: Data | None = ..., red_prompt: Data | None = ...,
    model: Named[Text] | None = ..., device: Literal["auto", "cpu", "cuda"] = ...,
    precision: Literal["f32", "f16", "bf16", "int8"] = ..., no_cache: bool = ...,
    nli_labels: Several[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., critic: Named[str | Critic] | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Decide new items with a policy, from their scores or their raw text."""

def sample(
    *tables: Data, count: int | None = ..., width: float | None = ..., show: Several[Text] | None = ...,
    output: FilePath | None = ..., qrels: Data | None = ..., run: Data | None = ...,
    measure: Text | None = ..., human: Data | None = ..., unjudged: bool = ..., depth: int | None = ...,
    doc_id: Text | None = ..., versions: Text | None = ..., grades: Range | None = ...,
    where: Named[Text] | None = ..., label: Several[Text] = ..., stop_label: Several[Text] | None = ...,
    pass_label: Several[Text] | None = ..., label_threshold: float | None = ...,
    combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., **common: Unpack[_Common],
) -> Result:
    """Choose the rows that are worth labelling, and write a sheet to fill in."""

def estimate(
    table: Data, *, by: Several[Text] | None = ..., cluster: Text | None = ..., max: float | None = ...,
    round: int | None = ..., where: Named[Text] | None = ..., label: Several[Text] = ...,
    stop_label: Several[Text] | None = ..., pass_label: Several[Text] | None = ...,
    label_threshold: float | None = ..., combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., **common: Unpack[_Common],
) -> Result:
    """Estimate the share of items that should be stopped, from many critic scores and a few labels."""

def tune(
    table: Data, *, metric: Literal["f1", "accuracy", "balanced-accuracy", "precision", "recall"] = ...,
    positive: Literal["stop", "pass"] = ..., start: float | None = ..., steps: int = ...,
    holdout: float = ..., split_column: Text | None = ..., cluster: Text | None = ...,
    where: Named[Text] | None = ..., label: Several[Text] = ..., stop_label: Several[Text] | None = ...,
    pass_label: Several[Text] | None = ..., label_threshold: float | None = ...,
    combine: Literal["majority", "median", "stop", "skip"] | None = ...,
    disagreement: Literal["majority", "median", "stop", "skip"] | None = ..., labels: Data | None = ...,
    weight: Text | None = ..., critic: Named[str | Critic] | None = ...,
    higher_is_better: Several[Text] | None = ..., scale: Named[Range] | None = ..., join: Data | None = ...,
    id: Text | None = ..., score_words: Named[Text] | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ..., **common: Unpack[_Common],
) -> Result:
    """Choose a critic's threshold on some rows, and score it on the others."""

def judge_agree(
    reference: Data, *judges: Data, label: Several[Text] | None = ...,
    combine: Literal["majority", "median", "stop", "skip"] | None = ..., id: Text | None = ...,
    judge: Several[Text] | None = ..., scale: Range | None = ..., grades: Several[Text] | None = ...,
    by: Several[Text] | None = ..., cluster: Text | None = ..., run: Data | None = ...,
    measure: Several[Text] | None = ..., depth: int | None = ..., query_column: Text | None = ...,
    doc_column: Text | None = ..., rows: Text | None = ..., sheet: Text | None = ...,
    missing: Literal["zero", "skip", "error"] = ..., no_answer: Literal["zero", "skip"] = ...,
    duplicates: Literal["error", "best"] = ..., rank_by: Literal["score", "rank"] | None = ...,
    lower_is_better: bool = ..., doc_id: Text | None = ..., drop_self_hits: bool = ...,
    score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Set judges' grades against a reference: kappa, alpha, the confusion matrix, and the order of
    systems."""

def judge_check(
    table: Data, *, verdict: Several[Text] | None = ..., swapped_place: Text | None = ...,
    swapped_answer: Text | None = ..., winner_values: Several[Text] | None = ...,
    tie_value: Several[Text] | None = ..., systems: Several[Text] | None = ...,
    rating: Several[Text] | None = ..., rival: Text | None = ..., scale: Range | None = ...,
    other_judge: Text | None = ..., by: Several[Text] | None = ..., where: Named[Text] | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    **common: Unpack[_Common],
) -> Result:
    """Probe a judge's recorded verdicts for noise, position bias, sameness and circles; any FAIL exits 10."""

def judge_run(
    table: Data, *, source: Text | None = ..., candidate: Several[Text], scale: Range | None = ...,
    repeats: int = ..., no_swap: bool = ..., prompt: Data | None = ..., model: Text | None = ...,
    no_cache: bool = ..., systems: Several[Text] | None = ..., by: Several[Text] | None = ...,
    output: FilePath | None = ..., replace: bool = ..., ledger: FilePath | None = ..., claim: Text = ...,
    llm_url: Text | None = ..., llm_api: Literal["ollama", "openai", "anthropic"] | None = ...,
    llm_key_env: Text | None = ..., concurrency: int = ..., timeout: float = ..., retries: int = ...,
    max_tokens: int = ..., temperature: float | None = ..., replies: FilePath | None = ...,
    rows: Text | None = ..., sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    **common: Unpack[_Common],
) -> Result:
    """Ask an LLM judge, again and with the answers swapped, and then check it; any FAIL exits 10."""

def judge_qrels(
    *runs: Data, output: FilePath | None = ..., depth: int = ..., qrels: Data | None = ...,
    top_grade: int | None = ..., prompt: Data | None = ..., model: Text | None = ..., no_cache: bool = ...,
    collection: FilePath | None = ..., split: Text | None = ..., corpus: Data | None = ...,
    queries: Data | None = ..., passages: bool = ..., doc_column: Text | None = ...,
    text: Several[Text] | None = ..., query_column: Text | None = ..., query_text_column: Text | None = ...,
    query_sheet: Text | None = ..., query_rows: Text | None = ..., rows: Text | None = ...,
    sheet: Text | None = ..., header: bool = ..., no_header: bool = ...,
    missing: Literal["zero", "skip", "error"] = ..., no_answer: Literal["zero", "skip"] = ...,
    duplicates: Literal["error", "best"] = ..., rank_by: Literal["score", "rank"] | None = ...,
    lower_is_better: bool = ..., doc_id: Text | None = ..., drop_self_hits: bool = ...,
    score_precision: Literal["f64", "f32"] = ..., gold_column: Text | None = ...,
    retrieved_column: Text | None = ..., score_column: Text | None = ..., grade_column: Text | None = ...,
    fractional_grades: bool = ..., pairs: Literal["value", "first", "joined", "ids"] | None = ...,
    separator: Text | None = ..., where: Named[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Have an LLM grade the top documents of some runs, or only the unjudged ones, and write model-labelled
    qrels."""

def lock(
    folder: FilePath, *, output: FilePath | None = ..., check: Data | None = ..., score: float | None = ...,
    repository: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Record the SHA-256 of every file in a folder, or check the folder for drift."""

def claim_init(
    name: Text | None = ..., *, template: Text | None = ..., force: bool = ..., root: FilePath | None = ...,
    ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Start a claim: write its spec in .falsify/NAME."""

def claim_lock(
    name: Text, *, force: bool = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Hash the spec and the evaluation data, and seal them in the ledger."""

def claim_run(
    name: Text, *, root: FilePath | None = ..., ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Run a locked claim's experiment and record it; new output is a new attempt."""

def claim_verdict(
    name: Text, *, accept_amended: bool = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Judge the latest run: PASS exits 0, FAIL 10, INCONCLUSIVE and AMENDED 2."""

def claim_replay(
    target: Text, *, claim: Text | None = ..., tolerance: float | None = ..., root: FilePath | None = ...,
    ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Compute a run's figures again: a changed input exits 3, and a different figure 10."""

def claim_diff(
    name: Text | None = ..., *, file_vs_file: Data | None = ..., root: FilePath | None = ...,
    ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Show how a claim's spec and data differ from its lock; any difference exits 3."""

def claim_list(
    *, name: Text | None = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """List the claims and their states."""

def claim_why(
    name: Text, *, verbose: bool = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Say where a claim stands, why, and what to do next."""

def claim_trend(
    name: Text, *, last: int = ..., width: int = ..., ascii: bool = ..., root: FilePath | None = ...,
    ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Follow a claim's first metric over its judged runs."""

def claim_stats(
    *, name: Text | None = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Show each claim's last figure; a verdict over a week old is STALE."""

def claim_score(
    *, threshold: float = ..., scope: Text = ..., strict: bool = ..., output: FilePath | None = ...,
    root: FilePath | None = ..., ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Score the claims from 0 to 1; below half the threshold exits 10."""

def claim_export(
    *, name: Text | None = ..., since: Text | None = ..., include_runs: bool = ...,
    output: FilePath | None = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Write the claims' locks and verdicts as JSON Lines."""

def claim_verify(
    file: Data, *, strict: bool = ..., root: FilePath | None = ..., ledger: FilePath | None = ...,
    **common: Unpack[_Common],
) -> Result:
    """Check an export; an invalid one exits 10."""

def claim_guard(
    *message: Text, command: Several[Text] | None = ..., file: Data | None = ..., accept_amended: bool = ...,
    root: FilePath | None = ..., ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Refuse a message that affirms an unsupported claim (exit 11), or check every claim (exit 10)."""

def claim_hook(
    action: Literal["install", "uninstall"], *hooks: Literal["commit-msg", "pre-push"],
    root: FilePath | None = ..., ledger: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Install or remove the Git hooks that call the guard; your own hooks are kept."""

def ledger_register(
    id: Text, *, metric: Text, min_n: int | None = ..., baseline: float | None = ...,
    pass_: float | None = ..., lower_is_better: bool = ..., higher_is_better: bool = ...,
    kill: Text | None = ..., kill_threshold: float | None = ...,
    kill_direction: Literal["below", "above"] | None = ..., kill_metric: Text | None = ...,
    depends_on: Several[Text] | None = ..., range: Range | None = ..., chance: float | None = ...,
    checked: Named[Text] | None = ..., confound: Several[Text] | None = ..., force: bool = ...,
    ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Lint a claim's criteria and seal them; only a name's first registration counts."""

def ledger_lint(
    id: Text | None = ..., *, ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Check that registrations are well formed, and that passing them would mean something."""

def ledger_witness(
    id: Text, *command: Text, timeout: float | None = ..., keep: FilePath | None = ...,
    no_self_test: bool = ..., ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Run a command, and seal when it ran, how it ended and a hash of its output."""

def ledger_certify(
    id: Text, *, value: Text | None = ..., n: int | None = ..., metric: Text | None = ...,
    baseline: float | None = ..., audit: Data | None = ..., accept_amended: bool = ...,
    output: FilePath | None = ..., root: FilePath | None = ..., ledger: FilePath = ...,
    **common: Unpack[_Common],
) -> Result:
    """Issue a sealed certificate, or a badge, of where a claim stands."""

def ledger_retract(
    id: Text, *, reason: Text, ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Withdraw a claim for good, and name the claims that rest on it."""

def ledger_negative(
    *, angles: Several[Text], min_angles: int | None = ..., conclusion_scope: Several[Text] | None = ...,
    tested_scope: Several[Text] | None = ..., ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Check that it isn't too soon to conclude that something doesn't work."""

def ledger_list(
    *, ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """List the claims, and which are retracted or stale."""

def ledger_verify(
    *, anchor: Data | None = ..., certificate: Data | None = ..., peer: Named[Text] | None = ...,
    ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Recompute every seal and link, and hold the ledger against records kept elsewhere."""

def ledger_anchor(
    *, output: FilePath | None = ..., check: Data | None = ..., ledger: FilePath = ...,
    **common: Unpack[_Common],
) -> Result:
    """Record the ledger's state, to be kept elsewhere, or check such a record."""

def ledger_peer(
    file: FilePath, *, name: Text | None = ..., ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Seal another ledger's state into this one, so that cutting or rewriting the other shows."""

def ledger_repair(
    *, ledger: FilePath = ..., **common: Unpack[_Common],
) -> Result:
    """Move a torn last line to LEDGER.torn; no whole entry is ever touched."""

def audit(
    file: Data | None = ..., *, groups: Several[Text] | None = ..., list_groups: bool = ...,
    ledger: FilePath | None = ..., train_items: Data | None = ..., test_items: Data | None = ...,
    text: Several[Text] | None = ..., **common: Unpack[_Common],
) -> Result:
    """Check a reported result with every probe whose inputs it has."""

def evidence(
    file: Data, **common: Unpack[_Common],
) -> Result:
    """Find the strongest evidence class that an argument admits; an over-claim exits 10."""

def data_list(
    **common: Unpack[_Common],
) -> Result:
    """List each data set with its credit, its licence and whether it is on this machine."""

def data_get(
    *names: Text, output: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Download data sets into the cache, or check the copies that are here against their hashes."""

def cache(
    action: Literal["show", "clear"] = ..., **common: Unpack[_Common],
) -> Result:
    """Show or clear the cache of embeddings, scores and LLM replies."""

def study(
    name: Text, *, part: Several[Text] | None = ..., full: bool = ..., root: FilePath = ...,
    model: Named[Text] | None = ..., device: Literal["auto", "cpu", "cuda"] = ...,
    precision: Literal["f32", "f16", "bf16", "int8"] = ..., no_cache: bool = ...,
    nli_labels: Several[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Measure one of Falsum's own studies, and print it."""

def report(
    *only: Text, check: bool = ..., full: bool = ..., strict: bool = ..., root: FilePath = ...,
    model: Named[Text] | None = ..., device: Literal["auto", "cpu", "cuda"] = ...,
    precision: Literal["f32", "f16", "bf16", "int8"] = ..., no_cache: bool = ...,
    nli_labels: Several[Text] | None = ..., llm_url: Text | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    concurrency: int = ..., timeout: float = ..., retries: int = ..., max_tokens: int = ...,
    temperature: float | None = ..., replies: FilePath | None = ..., **common: Unpack[_Common],
) -> Result:
    """Measure Falsum's own studies into reports/ and artifacts/, or check the committed figures."""

def doctor(
    *, root: FilePath | None = ..., ledger: FilePath | None = ...,
    llm_api: Literal["ollama", "openai", "anthropic"] | None = ..., llm_key_env: Text | None = ...,
    model: Text | None = ..., timeout: float = ..., llm_url: Text | None = ..., **common: Unpack[_Common],
) -> Result:
    """Check the device, models, cache, data, LLM server and claims, and say how to mend each problem."""
