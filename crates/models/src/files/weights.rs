//! A model's weights, mapped into memory.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use candle_core::DType;
use candle_core::safetensors::MmapedSafetensors;
use falsum_cuda::protocol::Format;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use half::{bf16, f16};
use serde::Deserialize;

use super::{Files, damaged, read_json};

pub(crate) const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

pub(crate) struct Weights {
    /// The one file, or the index of several.
    path: PathBuf,
    /// Each tensor's file.
    shards: HashMap<String, Arc<MmapedSafetensors>>,
}

#[derive(Deserialize)]
struct Index {
    /// Each tensor's file.
    weight_map: HashMap<String, String>,
}

/// A tensor's numbers in f32, row by row. Loading a model copies none: they are read where they lie in
/// the file, or converted when first needed if the file holds another type or doesn't align them.
pub(crate) struct Values {
    map: Arc<MmapedSafetensors>,
    name: String,
    dtype: DType,
    /// Which of the tensor's bytes these are.
    extent: Range<usize>,
    converted: OnceLock<Vec<f32>>,
}

impl Values {
    pub fn as_slice(&self) -> &[f32] {
        self.in_place(self.bytes())
            .unwrap_or_else(|| self.converted.get_or_init(|| self.convert(self.bytes())))
    }

    /// The same numbers, for one use: a converted copy isn't kept.
    pub fn read(&self) -> Cow<'_, [f32]> {
        self.converted.get().map_or_else(|| self.numbers(self.bytes()), |numbers| numbers.as_slice().into())
    }

    pub fn count(&self) -> usize {
        self.extent.len() / self.dtype.size_in_bytes()
    }

    /// The numbers in a format that a card reads: the file's own, unless that is f64.
    pub fn stored(&self) -> (&[u8], Format) {
        match self.dtype {
            DType::F16 => (self.bytes(), Format::F16),
            DType::BF16 => (self.bytes(), Format::Bf16),
            DType::F32 => (self.bytes(), Format::F32),
            _ => (bytemuck::cast_slice(self.as_slice()), Format::F32),
        }
    }

    /// Some rows of a matrix.
    pub fn rows(&self, rows: Range<usize>, columns: usize) -> Self {
        let [start, end] =
            [rows.start, rows.end].map(|row| self.extent.start + row * columns * self.dtype.size_in_bytes());
        assert!(end <= self.extent.end, "the matrix must have these rows");
        let (map, name) = (self.map.clone(), self.name.clone());
        Self { map, name, dtype: self.dtype, extent: start..end, converted: OnceLock::new() }
    }

    /// One row of a table. A vocabulary's can be half of a model, and most of it is never read.
    pub fn row(&self, index: usize, columns: usize) -> Cow<'_, [f32]> {
        let size = columns * self.dtype.size_in_bytes();
        self.numbers(&self.bytes()[index * size..][..size])
    }

    fn numbers<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [f32]> {
        self.in_place(bytes).map_or_else(|| self.convert(bytes).into(), Cow::from)
    }

    fn bytes(&self) -> &[u8] {
        &self.map.get(&self.name).expect("it was found when the model loaded").data()[self.extent.clone()]
    }

    fn in_place<'a>(&self, bytes: &'a [u8]) -> Option<&'a [f32]> {
        let is_native = cfg!(target_endian = "little") && self.dtype == DType::F32;
        bytemuck::try_cast_slice(bytes).ok().filter(|_| is_native)
    }

    fn convert(&self, bytes: &[u8]) -> Vec<f32> {
        fn each<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            bytes.as_chunks().0.iter().map(|&number| read(number)).collect()
        }
        match self.dtype {
            DType::F16 => each(bytes, |number| f16::from_le_bytes(number).to_f32_const()),
            DType::BF16 => each(bytes, |number| bf16::from_le_bytes(number).to_f32()),
            DType::F64 => each(bytes, |number| f64::from_le_bytes(number) as f32),
            _ => each(bytes, f32::from_le_bytes),
        }
    }
}

#[expect(unsafe_code)]
fn map(path: &Path) -> Result<Arc<MmapedSafetensors>> {
    // SAFETY: the map is read-only, and is sound unless another process rewrites the file in place
    // while it is in use. The hub's clients only rename finished files into their cache, and the
    // docs ask the same of a user's folder.
    let map = unsafe { MmapedSafetensors::new(path) };
    // Candle's errors may carry a backtrace.
    map.map(Arc::new).map_err(|error| damaged(path, error.to_string().lines().next().unwrap_or_default()))
}

impl Weights {
    /// A model's one file, or else the shards that its index names.
    pub fn of(files: &mut Files) -> Result<Self> {
        let index = if files.find(WEIGHTS)?.is_none() { files.find(INDEX)? } else { None };
        let Some(path) = index else { return Self::open(&files.require(WEIGHTS)?) };
        let Index { weight_map } = read_json(&path)?;
        let open = |name| Ok((name, map(&files.require(str::trim_start_matches(name, "./"))?)?));
        let names: BTreeSet<_> = weight_map.values().map(String::as_str).collect();
        let opened: HashMap<_, _> = names.into_iter().map(open).collect::<Result<_>>()?;
        let shards = weight_map.iter().map(|(tensor, file)| (tensor.clone(), opened[file.as_str()].clone()));
        Ok(Self { path, shards: shards.collect() })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let whole = map(path)?;
        let shards = whole.tensors().into_iter().map(|(tensor, _)| (tensor, whole.clone())).collect();
        Ok(Self { path: path.into(), shards })
    }

    pub fn has(&self, name: &str) -> bool {
        self.shards.contains_key(name)
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        Ok(self.values(name, &[length])?.read().into_owned())
    }

    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Values> {
        let found = self.shards.get(name).and_then(|shard| Some((shard, shard.get(name).ok()?)));
        let (shard, view) =
            found.ok_or_else(|| self.damaged(format!("it has no tensor {}", quoted(name))))?;
        if view.shape() != shape {
            let found = view.shape();
            return Err(
                self.damaged(format!("{} is {found:?}, but the config implies {shape:?}", quoted(name)))
            );
        }
        match DType::try_from(view.dtype()) {
            Ok(dtype @ (DType::F16 | DType::BF16 | DType::F32 | DType::F64)) => Ok(Values {
                map: shard.clone(),
                name: name.into(),
                dtype,
                extent: 0..view.data().len(),
                converted: OnceLock::new(),
            }),
            _ => Err(self.damaged(format!(
                "{} holds {:?}, not floating-point numbers",
                quoted(name),
                view.dtype()
            ))),
        }
    }

    pub fn damaged(&self, why: String) -> Error {
        damaged(&self.path, why)
    }
}
