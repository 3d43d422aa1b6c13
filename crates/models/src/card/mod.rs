//! A CUDA card. Nothing of NVIDIA's is linked, so one build starts on any machine: `driver` asks whether
//! there is a card, and only then `libraries` opens `falsum-cuda`, which holds Candle's CUDA back end.

mod driver;
pub(crate) mod libraries;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use falsum_cuda::protocol::{Batch, Fault, Format, Handle, Model, Request};
use falsum_cuda::{Client, Exports};
use falsum_evidence::{Error, Result};

pub(crate) use driver::Capability;

pub(crate) type OnCard<T> = Result<T, Fault>;

/// What it has stored is freed with its last clone.
#[derive(Clone)]
pub(crate) struct Card {
    pub name: String,
    pub capability: Capability,
    client: Arc<Client>,
}

impl Card {
    /// The first visible card, or what is missing.
    pub fn open() -> Result<Self> {
        let (name, capability) = driver::first_card()?;
        Self::through(libraries::open_all()?, name, capability)
    }

    /// Candle's CPU, behind the same interface.
    #[cfg(test)]
    pub fn stand_in() -> Self {
        Self::through(&Exports::ON_CPU, "stand-in".into(), Capability(75)).unwrap()
    }

    fn through(exports: &'static Exports, name: String, capability: Capability) -> Result<Self> {
        let card = Self { name, capability, client: Arc::new(Client::open(exports)) };
        // A card that is full, or whose driver can't compile a kernel, shows it here.
        card.store(&[0; 4], &[1], [Format::F32, Format::F16]).map_err(blocked)?;
        Ok(card)
    }

    /// Whether this process is a fork of the one that opened it, and so can't use it.
    pub fn is_inherited(&self) -> bool {
        self.client.is_inherited()
    }

    /// Copies numbers to the card, which keeps them in the second format.
    pub fn store(&self, numbers: &[u8], shape: &[usize], [given, kept]: [Format; 2]) -> OnCard<Handle> {
        static STORED: AtomicUsize = AtomicUsize::new(0);
        let handle = Handle(STORED.fetch_add(1, Ordering::Relaxed));
        self.client.ask(&Request::Store { handle, shape: shape.into(), given, kept }, numbers)?;
        Ok(handle)
    }

    /// The batch's pooled vectors, end to end.
    pub fn encode(&self, model: &Model, batch: Batch) -> OnCard<Vec<f32>> {
        self.client.ask(&Request::Encode(Box::new(model.clone()), batch), &[])
    }

    /// Each row of `first` times each row of `second`. It is in f32, so that half precision makes no ties in
    /// a ranking.
    pub fn dots(&self, first: &[f32], second: &[f32], columns: usize) -> OnCard<Vec<f32>> {
        let request = Request::Dots { rows: [first, second].map(|matrix| matrix.len() / columns), columns };
        self.client.ask(&request, bytemuck::cast_slice(&[first, second].concat()))
    }
}

pub(crate) fn blocked(fault: Fault) -> Error {
    match fault {
        Fault::OutOfMemory => Error::blocked(
            "the GPU has too little free memory for this model",
            "Close other programs that use it, or try --precision f16 or --device cpu.",
        ),
        Fault::Forked => Error::blocked(
            "this process is a fork of one that has used the card, and CUDA doesn't work there",
            "Start workers with multiprocessing's `spawn`, or load models only after the fork.",
        ),
        Fault::Other(what) => Error::blocked(
            format!("the GPU failed ({what})"),
            "Use --device cpu. If other programs can use the card, report this with its name.",
        ),
    }
}
