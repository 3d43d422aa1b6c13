//! A model's weights, mapped into memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};

use super::damaged;
use crate::card::first_line;

pub(crate) struct Weights {
    path: PathBuf,
    map: Arc<MmapedSafetensors>,
}

/// A tensor's numbers in f32, row by row.
pub(crate) enum Values {
    /// Read where they lie in the file, so that loading a model copies nothing.
    Mapped(Arc<MmapedSafetensors>, String),
    /// The file holds another type, or doesn't align them.
    Copied(Vec<f32>),
}

impl Values {
    pub fn as_slice(&self) -> &[f32] {
        match self {
            Self::Mapped(map, name) => in_place(map, name).expect("it was found when the model loaded"),
            Self::Copied(values) => values,
        }
    }
}

fn in_place<'a>(map: &'a MmapedSafetensors, name: &str) -> Option<&'a [f32]> {
    let view = map.get(name).ok()?;
    let is_native = cfg!(target_endian = "little") && DType::try_from(view.dtype()).ok()? == DType::F32;
    bytemuck::try_cast_slice(view.data()).ok().filter(|_| is_native)
}

impl Weights {
    #[expect(unsafe_code)]
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: the map is read-only, and is sound unless another process rewrites the file in place
        // while it is in use. The hub's clients only rename finished files into their cache, and the
        // docs ask the same of a user's folder.
        let map = unsafe { MmapedSafetensors::new(path) };
        let map = map.map_err(|error| damaged(path, first_line(&error)))?;
        Ok(Self { path: path.into(), map: Arc::new(map) })
    }

    pub fn has(&self, name: &str) -> bool {
        self.map.get(name).is_ok()
    }

    /// What comes before the encoder's tensors, such as `roberta.` in a classifier.
    pub fn prefix(&self) -> &'static str {
        let prefixes = ["bert.", "roberta.", "distilbert.", "mpnet.", "deberta."];
        let fits = |prefix: &&str| self.has(&format!("{prefix}embeddings.word_embeddings.weight"));
        prefixes.into_iter().find(fits).unwrap_or("")
    }

    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Values> {
        let view =
            self.map.get(name).map_err(|_| self.damaged(format!("it has no tensor {}", quoted(name))))?;
        if view.shape() != shape {
            let found = view.shape();
            return Err(
                self.damaged(format!("{} is {found:?}, but the config implies {shape:?}", quoted(name)))
            );
        }
        if in_place(&self.map, name).is_some() {
            return Ok(Values::Mapped(self.map.clone(), name.into()));
        }
        let copy = || self.tensor(name, &Device::Cpu)?.flatten_all()?.to_vec1();
        copy().map(Values::Copied).map_err(|error| self.damaged(first_line(&error)))
    }

    /// Every tensor, for candle-transformers' own models.
    pub fn tensors(&self, device: &Device) -> candle_core::Result<HashMap<String, Tensor>> {
        self.map
            .tensors()
            .into_iter()
            .map(|(name, _)| Ok((name.clone(), self.tensor(&name, device)?)))
            .collect()
    }

    fn tensor(&self, name: &str, device: &Device) -> candle_core::Result<Tensor> {
        self.map.load(name, device)?.to_dtype(DType::F32)
    }

    pub fn damaged(&self, why: String) -> Error {
        damaged(&self.path, why)
    }
}
