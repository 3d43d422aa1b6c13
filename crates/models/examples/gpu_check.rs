//! Compares a device's results with the CPU's, and measures both. `make gpu-check` runs it.
//!
//! Usage: `gpu_check REPORT.json FOLDER [cpu]`. Where the hub can't be reached, models with seeded
//! random weights are saved in FOLDER and used instead. `cpu` checks this program itself, without a card.

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use falsum_evidence::{Error, ErrorKind, Outcome, Result, Verdict};
use falsum_models::synthetic::{self, Shape};
use falsum_models::{Device, Embedder, Nli, Precision, Provenance, Reranker, Runtime};
use falsum_stats::Rng;
use serde::Serialize;

const SEED: u64 = 2026;
/// The CPU computes this many items of each case, and the card this many times more.
const COMPARED: usize = 32;
const MORE_ON_THE_CARD: usize = 256;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Task {
    Embed,
    Search,
    Nli,
    Rerank,
}

const DEBERTA: Shape = Shape { model_type: "deberta-v2", layers: 12, ..synthetic::NLI };

/// A task, its model on the hub, the shape that stands in for it, and the tokens of an item.
type Case = (Task, &'static str, Shape, usize);

const CASES: [Case; 10] = [
    (Task::Embed, "all-MiniLM-L6-v2", synthetic::EMBEDDER, 22),
    (Task::Embed, "all-MiniLM-L6-v2", synthetic::EMBEDDER, 256),
    (Task::Search, "all-MiniLM-L6-v2", synthetic::EMBEDDER, 22),
    (Task::Nli, "nli-MiniLM2-L6-H768", synthetic::NLI, 45),
    (Task::Nli, "nli-MiniLM2-L6-H768", synthetic::NLI, 256),
    (Task::Nli, "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", DEBERTA, 45),
    (Task::Nli, "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", DEBERTA, 200),
    (Task::Rerank, "ms-marco-MiniLM-L6-v2", synthetic::RERANKER, 256),
    (Task::Embed, "answerdotai/ModernBERT-base", synthetic::MODERNBERT, 200),
    (Task::Embed, "Qwen/Qwen3-Embedding-0.6B", synthetic::QWEN3, 80),
];

#[derive(Serialize)]
struct Row {
    task: Task,
    tokens: usize,
    model: Provenance,
    distance: f64,
    tolerance: f64,
    items_per_second: f64,
    cpu_items_per_second: f64,
}

type Vectors = Vec<Vec<f64>>;

struct Measured {
    /// A vector for each of the first [`COMPARED`] items, of numbers between −1 and 1.
    values: Vectors,
    model: Provenance,
    items_per_second: f64,
}

/// Half precision keeps 11 bits, and bf16 keeps 8.
fn tolerance(precision: Precision) -> f64 {
    match precision {
        Precision::F32 => 1e-4,
        Precision::F16 => 2e-2,
        _ => 1.5e-1,
    }
}

/// Warms the device up, and then times all the items. The compared ones are among their batches.
fn timed(count: usize, run: impl Fn(usize) -> Result<Vectors>) -> Result<(Vectors, f64)> {
    run(COMPARED)?;
    let start = Instant::now();
    let values = run(count)?;
    Ok((values, count as f64 / start.elapsed().as_secs_f64()))
}

/// The largest Euclidean distance between an item's two vectors. A NaN is infinitely far.
fn largest_distance(actual: &Vectors, expected: &Vectors) -> f64 {
    let distance =
        |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    let distances = actual.iter().zip(expected).map(distance);
    distances.map(|distance| if distance.is_nan() { f64::INFINITY } else { distance }).fold(0.0, f64::max)
}

fn measure(task: Task, name: Option<&str>, tokens: usize, runtime: Runtime) -> Result<Measured> {
    let count = if runtime.device == Device::Cpu { COMPARED } else { COMPARED * MORE_ON_THE_CARD };
    let text = |index: usize, tokens| synthetic::text(tokens, &mut Rng::stream(SEED, index as u64));
    // Lengths vary, so that the sequences of a batch start anywhere.
    let shorter = |index: usize| index % 8;
    let texts: Vec<_> = (0..count).map(|index| text(index, tokens - 2 - shorter(index))).collect();
    let pairs: Vec<_> =
        (0..count).map(|index| (text(index, tokens - 14), text(index + 1, 10 - shorter(index)))).collect();
    let (model, (values, items_per_second)) = match task {
        Task::Embed | Task::Search => {
            let model = Embedder::load(name, &runtime)?;
            let run = |count| {
                let mut matrix = model.documents(&texts[..count])?;
                if matches!(task, Task::Search) {
                    matrix = model.similarities(matrix.view(), matrix.slice(ndarray::s![..COMPARED, ..]))?;
                }
                let unit =
                    |row: ndarray::ArrayView1<f32>| (&row / row.dot(&row).sqrt()).mapv(f64::from).to_vec();
                Ok(matrix.outer_iter().take(COMPARED).map(unit).collect())
            };
            (model.provenance().clone(), timed(count, run)?)
        }
        Task::Nli => {
            let model = Nli::load(name, &[], &runtime)?;
            let run = |count| {
                let windows = model.classify(&pairs[..count])?.into_iter().flatten().flatten();
                Ok(windows.take(COMPARED).map(|window| vec![window.entailment, window.neutral]).collect())
            };
            (model.provenance().clone(), timed(count, run)?)
        }
        Task::Rerank => {
            let model = Reranker::load(name, &runtime)?;
            // The reranker's logits reach about 12.
            let run = |count| {
                Ok(model
                    .score(&pairs[..count])?
                    .iter()
                    .take(COMPARED)
                    .map(|&logit| vec![f64::from(logit) / 12.0])
                    .collect())
            };
            (model.provenance().clone(), timed(count, run)?)
        }
    };
    Ok(Measured { values, model, items_per_second })
}

fn check_case((task, name, shape, tokens): Case, runtimes: &[Runtime], folder: &Path) -> Result<Vec<Row>> {
    let on_cpu = Runtime { device: Device::Cpu, precision: Precision::F32, cache: false };
    let folder = folder.join(format!("random-{}-{}", shape.model_type, shape.labels.len()));
    let (name, expected) = match measure(task, Some(name), tokens, on_cpu) {
        Err(error) if error.kind() == ErrorKind::Blocked => {
            shape.save(&folder, SEED)?;
            (folder.to_str(), measure(task, folder.to_str(), tokens, on_cpu)?)
        }
        measured => (Some(name), measured?),
    };
    let row = |&runtime: &Runtime| {
        let Measured { values, model, items_per_second } = measure(task, name, tokens, runtime)?;
        let distance = largest_distance(&values, &expected.values);
        let tolerance = tolerance(runtime.precision);
        println!("{task:?}, {tokens} tokens: {items_per_second:.1} a second, off by {distance:.1e}; {model}");
        let cpu_items_per_second = expected.items_per_second;
        Ok(Row { task, tokens, model, distance, tolerance, items_per_second, cpu_items_per_second })
    };
    runtimes.iter().map(row).collect()
}

/// The card's name and compute capability.
fn card() -> Option<(String, f64)> {
    let query = ["--query-gpu=name,compute_cap", "--format=csv,noheader"];
    let listed =
        String::from_utf8(std::process::Command::new("nvidia-smi").args(query).output().ok()?.stdout).ok()?;
    let (name, capability) = listed.lines().next()?.rsplit_once(", ")?;
    Some((name.into(), capability.parse().ok()?))
}

fn run(arguments: &[String]) -> Result<Verdict> {
    let (report, folder, device) = match arguments {
        [report, folder] => (report, folder, Device::Cuda),
        [report, folder, device] if device == "cpu" => (report, folder, Device::Cpu),
        _ => return Err(Error::usage("the arguments are wrong", "Run gpu_check REPORT.json FOLDER [cpu].")),
    };
    let card = card().filter(|_| device == Device::Cuda);
    let precisions = match &card {
        _ if device == Device::Cpu => &[Precision::F32][..],
        Some((_, capability)) if *capability >= 8.0 => &[Precision::F32, Precision::F16, Precision::Bf16],
        _ => &[Precision::F32, Precision::F16],
    };
    let runtimes: Vec<_> =
        precisions.iter().map(|&precision| Runtime { device, precision, cache: false }).collect();
    let mut rows = Vec::new();
    for case in CASES {
        rows.extend(check_case(case, &runtimes, Path::new(folder))?);
    }
    let agrees = rows.iter().all(|row| row.distance <= row.tolerance);
    let verdict = if agrees { Verdict::Pass } else { Verdict::Fail };
    let card = card.map(|(name, _)| name);
    let content =
        serde_json::json!({ "format": 1, "verdict": verdict, "card": card, "seed": SEED, "cases": rows });
    falsum_data::output::write_bytes(Path::new(report), format!("{content:#}\n").as_bytes())?;
    Ok(verdict)
}

fn main() -> ExitCode {
    let outcome = match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(verdict) => {
            println!("{verdict}");
            Outcome::from(verdict)
        }
        Err(error) => {
            eprintln!("{}: {error}", if error.kind() == ErrorKind::Blocked { "BLOCKED" } else { "error" });
            error.outcome()
        }
    };
    outcome.exit_code().into()
}
