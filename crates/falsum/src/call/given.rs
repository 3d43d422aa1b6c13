//! What a caller may give for an argument.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use falsum_data::input::memory::Files;
use falsum_data::table::Table;
use serde_json::Value;

use crate::gate::OwnMeasure;
use crate::inputs::runs::{Qrels, QrelsInput, Run, RunInput};
use crate::inputs::tables::TableInput;

/// The value of one argument.
///
/// A lone string for a list is split at commas wherever the command line would split it. An item of a
/// list never is.
#[derive(Debug, Clone)]
pub enum Given {
    /// Plain values, lists of them, or an object for `NAME=VALUE` pairs. Where one file is wanted, a
    /// string is its path, and an object or a list is its content.
    Json(Value),
    /// A path, which needn't be UTF-8.
    Path(PathBuf),
    /// The content of a file.
    Data(Data),
    /// Several values, for an argument that [`is_list`](super::Argument::is_list).
    List(Vec<Given>),
    /// Values with names, for an argument that [`takes_names`](super::Argument::takes_names).
    Named(Vec<(String, Given)>),
}

/// Data in memory, in place of a file. Nothing is written to disk. Reports call it `<ARGUMENT>`, or
/// `<NAME>` if it has one.
#[derive(Debug, Clone)]
pub enum Data {
    /// For [`Kind::Run`](super::Kind::Run).
    Run(Arc<Run>),
    /// For [`Kind::Qrels`](super::Kind::Qrels).
    Qrels(Arc<Qrels>),
    /// For any kind that [`takes_data`](super::Kind::takes_data): a table is also a form of runs, qrels
    /// and pools.
    Table(Table),
    /// For the same kinds: what the file would hold, in any of its formats, which is told from the content.
    Bytes(Arc<[u8]>),
}

impl From<Value> for Given {
    fn from(value: Value) -> Self {
        Self::Json(value)
    }
}

impl From<PathBuf> for Given {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

impl From<Data> for Given {
    fn from(data: Data) -> Self {
        Self::Data(data)
    }
}

/// A call's data, under the words that stand for it among the arguments.
#[derive(Default)]
pub(crate) struct Held {
    pub runs: HashMap<PathBuf, RunInput>,
    pub qrels: HashMap<PathBuf, QrelsInput>,
    pub tables: HashMap<PathBuf, TableInput>,
    pub files: Files,
    pub measure: Option<OwnMeasure>,
}

impl Held {
    /// `<LABEL>`, numbered if other data has that word.
    pub(super) fn unused_word(&self, label: &str) -> PathBuf {
        let is_used = |word: &PathBuf| {
            self.runs.contains_key(word)
                || self.qrels.contains_key(word)
                || self.tables.contains_key(word)
                || self.files.contains_key(word)
        };
        let numbered = (2..).map(|number: usize| format!("<{label} {number}>"));
        let mut words = [format!("<{label}>")].into_iter().chain(numbered).map(PathBuf::from);
        words.find(|word| !is_used(word)).unwrap_or_default()
    }
}
