//! What a caller may give for an argument.

use std::path::PathBuf;
use std::sync::Arc;

use falsum_commands::inputs::runs::Run;
use falsum_data::table::Table;
use serde_json::Value;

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
