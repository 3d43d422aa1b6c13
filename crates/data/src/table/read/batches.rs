//! Reading a table that is too large to hold, a batch of rows at a time.

use std::path::PathBuf;
use std::sync::Arc;

use falsum_evidence::Result;

use super::{Format, ReadOptions, delimited, json};
use crate::input::{Input, Reopener};
use crate::table::elsewhere::Elsewhere;
use crate::table::{Table, parquet};

/// About how many bytes of text make a batch.
pub(super) const BATCH_BYTES: usize = 4 << 20;

type Tables = Box<dyn Iterator<Item = Result<Table>> + Send>;

/// The rows in order, as one table or more, with the columns and the cells that reading them whole gives.
/// Parquet, JSON Lines and delimited text are streamed, and other formats come whole.
pub fn batches(input: Input, options: &ReadOptions) -> Result<Batches> {
    let name = input.name().to_owned();
    let source = match Format::of(&input, options) {
        Format::Parquet => parquet::File::open(input).map(|file| Source::Parquet(Arc::new(file))),
        Format::JsonLines => input.into_reopener(u64::MAX).and_then(|input| {
            json::lines::names(input.open()?).map(|names| Source::JsonLines(input, names.into()))
        }),
        Format::Delimited => input.into_reopener(u64::MAX).and_then(|input| {
            delimited::Form::sniff(&input, options).map(|form| Source::Delimited(input, Arc::new(form)))
        }),
        Format::Workbook | Format::Json | Format::Fenced => {
            let whole = std::iter::once(Ok(Table::from_input(input, options)?));
            return Ok(Batches { name, tables: Some(Box::new(whole)), elsewhere: None });
        }
    };
    let source = source.map_err(|error| error.in_file(&name))?;
    Ok(Batches { name, tables: Some(source.scan()?), elsewhere: Some(Arc::new(Elsewhere::new(source))) })
}

/// A file, with all that must be known of it before its first batch.
#[derive(Debug)]
pub(in crate::table) enum Source {
    Parquet(Arc<parquet::File>),
    /// With the names of its columns.
    JsonLines(Reopener, Arc<[String]>),
    Delimited(Reopener, Arc<delimited::Form>),
}

impl Source {
    /// Its batches, from the first.
    pub(in crate::table) fn scan(&self) -> Result<Tables> {
        Ok(match self {
            Self::Parquet(file) => Box::new(parquet::batches(file.clone())),
            Self::JsonLines(input, names) => Box::new(json::lines::batches(input.open()?, names.clone())),
            Self::Delimited(input, form) => Box::new(delimited::batches(input.open()?, form.clone())),
        })
    }
}

/// A file's batches. There is always a batch or an error, and nothing follows an error.
pub struct Batches {
    name: PathBuf,
    tables: Option<Tables>,
    elsewhere: Option<Arc<Elsewhere>>,
}

impl Iterator for Batches {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.tables.as_mut()?.next();
        self.tables.take_if(|_| !matches!(batch, Some(Ok(_))));
        let batch = batch?.map_err(|error| error.in_file(&self.name));
        Some(batch.map(|table| Table { elsewhere: self.elsewhere.clone(), ..table }))
    }
}

impl Batches {
    /// Hands each batch to `take` on this thread, while others read the next.
    pub fn read_ahead(mut self, mut take: impl FnMut(Table) -> Result<()>) -> Result<()> {
        // The first batch shows which columns are wanted.
        self.next().transpose()?.map(&mut take).transpose()?;
        let mut next = self.next();
        while let Some(batch) = next.take() {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = self.next());
                take(batch?)
            })?;
        }
        Ok(())
    }
}
