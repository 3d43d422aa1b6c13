//! What every model does with its items: skip the cached and the repeated, run the rest, keep count.

mod chunks;

use std::sync::{Mutex, MutexGuard, PoisonError};

use falsum_cuda::protocol::Fault;
use falsum_data::cache::{Cache, Kind, Shelf};
use falsum_data::hash;
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, ErrorKind, Finding, Result};

pub(crate) use chunks::Chunks;

use crate::card::{Card, blocked};
use crate::encoder::cpu::Instructions;
use crate::encoder::{self, Encoder, Head, Pooling};
use crate::files::{Config, Files, Weights};
use crate::runtime::Placement;
use crate::text::{Sequence, Tokenizer};
use crate::{Device, Precision, Provenance, Runtime, Work};

/// Part of the name of every shelf in the cache. Raise it when an item's result would change.
const RESULTS_VERSION: u32 = 2;
/// Likewise, for a change to int8's rounding alone.
const ROUNDING_VERSION: u32 = 2;

/// A prompt and a text, or a pair of texts.
pub(crate) type Item<'a> = [&'a str; 2];

/// How an item fitted the model's window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Whole,
    Cut,
    FirstTooLong,
    SecondTooLong,
}

/// An item's result: the head's outputs for each of its sequences, end to end.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Output {
    pub fit: Fit,
    pub values: Vec<f32>,
}

/// One kind of model's way with an item.
pub(crate) trait Task: Sync {
    /// For the progress bar.
    fn doing(&self) -> &'static str;

    fn sequences(&self, item: Item) -> Result<(Fit, Vec<Sequence>)>;
}

/// A model whose config has been read, and whose weights have not yet been fetched.
pub(crate) struct Found {
    pub files: Files,
    pub config: Config,
    placement: Placement,
    runtime: Runtime,
}

pub(crate) struct Engine {
    pub tokenizer: Tokenizer,
    pub provenance: Provenance,
    card: Option<Card>,
    encoder: Box<dyn Encoder>,
    /// The CPU's, where `auto` took a card. It reads no weights until it is used.
    after_fork: Option<Box<dyn Encoder>>,
    pooling: Pooling,
    head: Head,
    cache: Option<Cache>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    work: Work,
    cut: usize,
}

impl Found {
    pub fn new(name: Option<&str>, default: &str, runtime: &Runtime) -> Result<Self> {
        let placement = runtime.place()?;
        let mut files = Files::locate(name, default)?;
        Ok(Self { config: Config::read(&mut files)?, files, placement, runtime: *runtime })
    }

    pub fn weights(&mut self) -> Result<Weights> {
        Weights::of(&mut self.files)
    }

    pub fn require_classifier(&self) -> Result<()> {
        match self.config.is_classifier() {
            true => Ok(()),
            false => {
                Err(self.files.unsupported("it isn't a cross-encoder, which classifies a pair of texts"))
            }
        }
    }

    /// Starts a model that gives logits for a pair of texts.
    pub fn start_classifier(mut self, task: &str) -> Result<Engine> {
        let tokenizer = Tokenizer::load(&mut self.files, &self.config, None)?;
        let weights = self.weights()?;
        let head = Head::classifier(&self.config, &weights)?;
        let pooling = self.config.outline.classifier_pooling;
        self.start(task, tokenizer, &weights, pooling, head)
    }

    /// `task` keeps apart the results of one model used in two ways.
    pub fn start(
        self,
        task: &str,
        tokenizer: Tokenizer,
        weights: &Weights,
        pooling: Pooling,
        head: Head,
    ) -> Result<Engine> {
        let load = |placement| Ok((encoder::load(&self.config, weights, pooling, &placement)?, placement));
        let may_fall_back = self.runtime.device == Device::Auto && self.placement.card.is_some();
        let (encoder, Placement { card, precision, reason }) =
            load(self.placement).or_else(|why: Error| {
                match may_fall_back && why.kind() == ErrorKind::Blocked {
                    true => load(Placement::on_cpu(why.cause().into())),
                    false => Err(why),
                }
            })?;
        let after_fork = (may_fall_back && card.is_some()).then(|| load(Placement::on_cpu(String::new())));
        let after_fork = after_fork.transpose()?.map(|(encoder, _)| encoder);
        let provenance = Provenance {
            revision: self.files.revision()?,
            name: self.files.name,
            device: if card.is_some() { Device::Cuda } else { Device::Cpu },
            device_reason: reason,
            dimensions: None,
            precision,
        };
        let cache = self.runtime.cache.then(|| Cache::of_user(shelf(task, &provenance)));
        Ok(Engine {
            tokenizer,
            provenance,
            card,
            encoder,
            after_fork,
            pooling,
            head,
            cache,
            state: Mutex::default(),
        })
    }
}

fn shelf(task: &str, provenance: &Provenance) -> Shelf {
    let Provenance { name, revision, device, precision, .. } = provenance;
    let model = &hash::sha256(revision.as_bytes())[..24];
    let rounding = match precision {
        Precision::Int8 if Instructions::best().sum_in_16_bits() => format!("-coarse{ROUNDING_VERSION}"),
        Precision::Int8 => format!("-fine{ROUNDING_VERSION}"),
        _ => String::new(),
    };
    Shelf {
        name: format!("v{RESULTS_VERSION}-{task}-{model}-{device}-{precision}{rounding}"),
        kind: if task == "embed" { Kind::Embeddings } else { Kind::Scores },
        model: name.clone(),
    }
}

impl Engine {
    /// The encoder that has taken over from the card, if this process is a fork.
    fn successor(&self) -> Option<&dyn Encoder> {
        self.after_fork.as_deref().filter(|_| self.card.as_ref().is_some_and(Card::is_inherited))
    }

    fn encoder(&self) -> &dyn Encoder {
        self.successor().unwrap_or(&*self.encoder)
    }

    /// The card that the model now runs on.
    pub fn card(&self) -> Option<&Card> {
        self.card.as_ref().filter(|_| self.successor().is_none())
    }

    /// How many numbers the head gives for one vector.
    pub fn outputs(&self) -> usize {
        self.head.outputs()
    }

    /// How many numbers a sequence gives: those of one vector, or of each token that is tagged.
    fn outputs_of(&self, sequence: &Sequence) -> usize {
        let vectors = if self.pooling == Pooling::Each { sequence.len() - sequence.pooled_from } else { 1 };
        vectors * self.outputs()
    }

    /// Every item's output, in order.
    pub fn run(&self, task: &dyn Task, items: Vec<Item>) -> Result<Vec<Output>> {
        let mut outputs = Vec::with_capacity(items.len());
        for chunk in Chunks::new(self, task, items) {
            outputs.append(&mut chunk?);
        }
        Ok(outputs)
    }

    pub fn work(&self) -> Work {
        self.state().work
    }

    pub fn findings(&self) -> Vec<Finding> {
        let (state, name, window) = (self.state(), quoted(&self.provenance.name), self.tokenizer.window);
        let cut = (state.cut > 0).then(|| {
            let message = format!(
                "{} of {} ran past the {window} tokens that {name} reads, and the rest had no effect on the \
                 result. Split long texts into passages if their ends matter.",
                state.cut,
                counted(state.work.items, "input", "inputs"),
            );
            Finding::warn(Code::TruncatedTexts, message)
        });
        let fault = self.cache.as_ref().and_then(Cache::finding);
        let slow = (self.provenance.precision == Precision::Int8 && !Instructions::best().are_fast()).then(|| {
            let message = "This processor has neither AVX2 nor VNNI instructions, so int8 is slower here than f32, \
                           as well as less exact. Leave --precision out.";
            Finding::warn(Code::Int8WithoutVnni, message)
        });
        let forked = self.successor().map(|_| {
            let why = blocked(Fault::Forked);
            Finding::warn(
                Code::Device,
                format!("{name} runs on the CPU in f32: {}. {}", why.cause(), why.remedy()),
            )
        });
        cut.into_iter().chain(fault).chain(slow).chain(forked).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output {
    fn to_bytes(&self) -> Vec<u8> {
        std::iter::once(self.fit as u8)
            .chain(self.values.iter().flat_map(|value| value.to_le_bytes()))
            .collect()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&fit, values) = bytes.split_first()?;
        let fit = *[Fit::Whole, Fit::Cut, Fit::FirstTooLong, Fit::SecondTooLong].get(usize::from(fit))?;
        Some(Self {
            fit,
            values: values.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect(),
        })
    }
}
