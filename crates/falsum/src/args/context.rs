//! The flags that every command takes, and what its front end adds.

use falsum_commands::Settings;
use falsum_commands::claim::Recompute;
use falsum_commands::gate::OwnMeasure;
use falsum_data::input::NamedEncoding;
use falsum_render::Format;

use super::prelude::*;

const MOST_THREADS: usize = 1024;

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Print the report as one JSON object
    #[arg(long, global = true, conflicts_with = "format")]
    json: bool,
    /// Print the report as text, json, markdown, latex or csv; trec is for eval, and shields and svg are for badges
    #[arg(long, global = true, value_enum, ignore_case = true, hide_possible_values = true)]
    format: Option<Format>,
    /// Also write the report as a self-contained page
    #[arg(long, global = true, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// A title for the report and its page
    #[arg(long, global = true, value_name = "TEXT")]
    pub title: Option<String>,
    /// The seed of every resample
    #[arg(long, global = true, default_value_t = Settings::default().seed)]
    pub seed: u64,
    /// The significance level; intervals have confidence 1 - alpha
    #[arg(long, global = true, default_value_t = Settings::default().alpha)]
    pub alpha: f64,
    /// How many threads to use; results don't depend on it [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    pub threads: Option<usize>,
    /// Exit 0 or 10 on INCONCLUSIVE, so that CI can tell it from a typing mistake
    #[arg(long, global = true, value_enum, ignore_case = true, value_name = "EXIT")]
    pub on_inconclusive: Option<OnInconclusive>,
    /// The encoding of data that isn't UTF-8, such as windows-1252; FILE=NAME gives that of one file
    #[arg(long, global = true, value_name = "[FILE=]NAME")]
    pub encoding: Vec<NamedEncoding>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OnInconclusive {
    Pass,
    Fail,
}

fn threads(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MOST_THREADS).contains(count));
    count.ok_or_else(|| format!("give a whole number from 1 to {MOST_THREADS}"))
}

impl Common {
    /// The format that the report will be printed in.
    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.json { Format::Json } else { Format::Text })
    }

    /// How many threads to use, or 0 for every core.
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_default()
    }
}

/// What a command needs to know besides its own arguments.
pub struct Context {
    pub common: Common,
    /// Whether the report is printed, and not kept for a call's reply.
    pub prints: bool,
    /// Tells whoever waits what is being measured.
    pub progress: fn(&str),
    /// The file that started Falsum, if one did.
    pub program: Option<PathBuf>,
    /// A call's own measure.
    pub measure: Option<OwnMeasure>,
    /// Runs the command that a claim names.
    pub commands: &'static (dyn Recompute + Sync),
}

impl Context {
    pub fn new(common: Common, commands: &'static (dyn Recompute + Sync)) -> Self {
        Self { common, prints: false, progress: |_| (), program: None, measure: None, commands }
    }

    /// The seed and the significance level.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.seed, settings.alpha) = (self.common.seed, self.common.alpha);
        settings
    }
}
