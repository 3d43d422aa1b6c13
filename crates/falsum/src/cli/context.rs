//! The flags that every command takes, and where its inputs come from and its report goes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use falsum::call::{Held, Interrupt, Product, Reply};
use falsum::gate::OwnMeasure;
use falsum::inputs::runs::{QrelsInput, RunInput};
use falsum::inputs::tables::TableInput;
use falsum::{Error, Outcome, Result, Settings};
use falsum_data::input::{NamedEncoding, memory, use_encodings};
use falsum_render::{Format, View};
use serde_json::{Map, Value};

use super::printing;
use super::streams::Stream;

/// A main thread's usual stack, which the limits on nesting in files assume.
const STACK: usize = 8 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// Print the report as one JSON object
    #[arg(long, global = true, conflicts_with = "format")]
    json: bool,
    /// Print the report in this format; trec is for eval, and shields and svg are for badges
    #[arg(long, global = true, value_enum, ignore_case = true)]
    format: Option<FormatName>,
    /// Also write the report as a self-contained page
    #[arg(long, global = true, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The seed of every resample
    #[arg(long, global = true, default_value_t = Settings::default().seed)]
    seed: u64,
    /// The significance level; intervals have confidence 1 - alpha
    #[arg(long, global = true, default_value_t = Settings::default().alpha)]
    alpha: f64,
    /// How many threads to use; results don't depend on it [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Exit 0 or 10 on INCONCLUSIVE, so that CI can tell it from a typing mistake
    #[arg(long, global = true, value_enum, ignore_case = true, value_name = "EXIT")]
    on_inconclusive: Option<OnInconclusive>,
    /// The encoding of data that isn't UTF-8, such as windows-1252; FILE=NAME gives that of one file
    #[arg(long, global = true, value_name = "[FILE=]NAME")]
    encoding: Vec<NamedEncoding>,
    /// The file that started Falsum, if one did.
    #[arg(skip)]
    pub program: Option<PathBuf>,
    #[arg(skip)]
    held: Held,
    /// Where a call's report is kept. The command line has none.
    #[arg(skip)]
    reply: Option<OnceLock<Reply>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Latex,
    Csv,
    Trec,
    Shields,
    Svg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OnInconclusive {
    Pass,
    Fail,
}

impl Context {
    /// The seed and the significance level.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.seed, settings.alpha) = (self.seed, self.alpha);
        settings
    }

    /// The flags that say how to compute, as a call's arguments.
    pub fn as_arguments(&self) -> Map<String, Value> {
        let arguments =
            [("seed", self.seed.into()), ("alpha", self.alpha.into()), ("threads", self.threads.into())];
        arguments.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    /// The format that the report will be printed in.
    pub fn format(&self) -> Format {
        match self.format {
            None if self.json => Format::Json,
            None | Some(FormatName::Text) => Format::Text,
            Some(FormatName::Json) => Format::Json,
            Some(FormatName::Markdown) => Format::Markdown,
            Some(FormatName::Latex) => Format::Latex,
            Some(FormatName::Csv) => Format::Csv,
            Some(FormatName::Trec) => Format::Trec,
            Some(FormatName::Shields) => Format::Shields,
            Some(FormatName::Svg) => Format::Svg,
        }
    }

    /// Whether the report is printed, and not kept for a call's reply.
    pub fn prints(&self) -> bool {
        self.reply.is_none()
    }

    /// Whether the report is also written as a page.
    pub fn writes_page(&self) -> bool {
        self.html.is_some()
    }

    /// The run that an argument names: a call's data, or else `PATH` or `NAME=PATH`.
    pub fn run(&self, word: impl AsRef<OsStr>) -> RunInput {
        self.held.runs.get(Path::new(&word)).cloned().unwrap_or_else(|| RunInput::parse(word))
    }

    /// The judgements that an argument names: a call's data, or else a file.
    pub fn qrels(&self, word: PathBuf) -> QrelsInput {
        self.held.qrels.get(&word).cloned().unwrap_or_else(|| QrelsInput::file(word))
    }

    /// The table that an argument names: a call's data, or else a file.
    pub fn table(&self, word: PathBuf) -> TableInput {
        self.held.tables.get(&word).cloned().unwrap_or_else(|| TableInput::file(word))
    }

    /// A call's own measure.
    pub fn own_measure(&self) -> Option<OwnMeasure> {
        self.held.measure.clone()
    }

    /// Does a command's work, and prints its report or keeps it for the reply.
    pub fn show<R: View + Send + Sync + 'static>(&self, work: impl FnOnce() -> Result<R>) -> Result<Outcome> {
        self.show_with(work, |_| None)
    }

    /// The same, for a command that makes something besides. A format that it lacks is refused before the work.
    pub fn show_with<R: View + Send + Sync + 'static>(
        &self,
        work: impl FnOnce() -> Result<R>,
        product: impl FnOnce(&mut R) -> Option<Product>,
    ) -> Result<Outcome> {
        let format = self.format();
        if format.is_special() && !R::OWN_FORMATS.contains(&format) {
            return Err(format.not_offered());
        }
        let guard = falsum_commands::guard_outputs();
        self.html.as_deref().map(check_page).transpose()?;
        let mut report = work()?;
        if let Some(path) = &self.html {
            let page = report.document().findings(report.findings()).print(Format::Html);
            falsum_data::output::write_bytes(path, page.as_bytes())?;
        }
        let Some(reply) = &self.reply else {
            let stream = if guard.has_used_standard_output() { Stream::Error } else { Stream::Output };
            return printing::report(&report, format, stream).map(|()| report.outcome());
        };
        let product = product(&mut report);
        Ok(reply.get_or_init(|| Reply::new(report, product)).outcome)
    }

    /// Runs a command for the command line.
    pub(super) fn print(self, command: impl FnOnce(&Self) -> Result<Outcome> + Send) -> Outcome {
        let result = match self.threads {
            None if self.encoding.is_empty() => self.conclude(command),
            _ => self.in_pool(|_| (), command),
        };
        result.unwrap_or_else(|error| {
            printing::error(&error, self.format());
            error.outcome()
        })
    }

    /// Runs a command for a call, whose threads alone see its data and its interrupt.
    pub(super) fn reply(
        mut self,
        mut held: Held,
        interrupt: Interrupt,
        command: impl FnOnce(&Self) -> Result<Outcome> + Send,
    ) -> Result<Reply> {
        let files = Arc::new(std::mem::take(&mut held.files));
        (self.held, self.reply) = (held, Some(OnceLock::new()));
        let start = move |_| {
            memory::mount(files.clone());
            interrupt.obey();
        };
        let outcome = self.in_pool(start, command)?;
        let reply = self.reply.and_then(OnceLock::into_inner);
        let mut reply = reply.ok_or_else(|| Error::unexpected("the command made no report"))?;
        reply.outcome = outcome;
        Ok(reply)
    }

    /// The pool is local, because one process may run many commands.
    fn in_pool(
        &self,
        start: impl Fn(usize) + Send + Sync + 'static,
        command: impl FnOnce(&Self) -> Result<Outcome> + Send,
    ) -> Result<Outcome> {
        let encodings = self.encoding.clone();
        let start = move |thread| {
            use_encodings(&encodings);
            start(thread);
        };
        let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        let pool = builder.stack_size(STACK).start_handler(start).build().map_err(Error::unexpected)?;
        pool.install(|| self.conclude(command))
    }

    /// Runs the command, and applies `--on-inconclusive`.
    fn conclude(&self, command: impl FnOnce(&Self) -> Result<Outcome>) -> Result<Outcome> {
        self.settings().check()?;
        Ok(match (command(self)?, self.on_inconclusive) {
            (Outcome::Inconclusive, Some(OnInconclusive::Pass)) => Outcome::Done,
            (Outcome::Inconclusive, Some(OnInconclusive::Fail)) => Outcome::Fail,
            (outcome, _) => outcome,
        })
    }
}

/// A slip such as `--html run.txt` must not destroy a user's data.
fn check_page(path: &Path) -> Result<()> {
    let is_page = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    if !is_page
        && !falsum_data::output::is_stream(path)
        && path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
    {
        return Err(Error::usage("a page would replace this file", "Give --html a name that ends in .html.")
            .in_file(path));
    }
    falsum_data::output::check_page(path)
}
