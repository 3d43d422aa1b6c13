//! Copying a data set into a user's own folder.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use falsum_evidence::{Error, Result};
use flate2::Compression;
use flate2::read::{GzEncoder, MultiGzDecoder};

use super::DataSet;
use crate::input::{is_gzipped, with_or_without_gz};
use crate::output;

impl DataSet {
    /// Gives each file its path in the catalogue, whether or not the copy in `from` is gzipped. If `to`
    /// has another file under one of those names, nothing is written.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let mut absent = Vec::new();
        for file in &self.files {
            let (source, target) = (from.join(&file.path), to.join(&file.path));
            let source = with_or_without_gz(&source).unwrap_or(source);
            if !target.exists() {
                absent.push((source, target));
            } else if content(&target).ok()
                != Some(content(&source).map_err(|e| Error::reading(&source, &e))?)
            {
                let cause = format!("this is not {}'s file of that name", self.name);
                return Err(
                    Error::usage(cause, "Give -o another folder, or move the file away.").in_file(target)
                );
            }
        }
        absent.into_iter().try_for_each(|(source, target)| {
            let bytes = match (is_gzipped(&source), is_gzipped(&target)) {
                (true, false) => content(&source),
                (false, true) => {
                    fs::File::open(&source).and_then(|file| all(GzEncoder::new(file, Compression::fast())))
                }
                _ => fs::read(&source),
            };
            let bytes = bytes.map_err(|error| Error::reading(&source, &error))?;
            fs::create_dir_all(target.parent().unwrap_or(to)).map_err(|error| Error::writing(to, &error))?;
            output::write_bytes(&target, &bytes)
        })
    }
}

fn content(path: &Path) -> io::Result<Vec<u8>> {
    if is_gzipped(path) { all(MultiGzDecoder::new(fs::File::open(path)?)) } else { fs::read(path) }
}

fn all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes)
}
