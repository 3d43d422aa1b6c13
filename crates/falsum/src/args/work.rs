//! A command whose arguments are checked, and which has read nothing yet.

use std::path::Path;

use falsum_data::output;
use falsum_evidence::{Error, Outcome, Result};
use falsum_render::{Format, View};

use super::context::{Common, OnInconclusive};
use super::{Product, Reply};

pub struct Work {
    own_formats: &'static [Format],
    run: Box<dyn FnOnce() -> Result<Reply>>,
}

impl Work {
    /// Work that gives a report.
    pub fn of<R: View + Send + Sync + 'static>(work: impl FnOnce() -> Result<R> + 'static) -> Result<Self> {
        Self::making(work, |_| None)
    }

    /// The same, where the report holds what a call wants besides.
    pub fn making<R: View + Send + Sync + 'static>(
        work: impl FnOnce() -> Result<R> + 'static,
        product: impl FnOnce(&mut R) -> Option<Product> + 'static,
    ) -> Result<Self> {
        let run = move || {
            let mut report = work()?;
            let product = product(&mut report);
            Ok(Reply::new(report, product))
        };
        Ok(Self { own_formats: R::OWN_FORMATS, run: Box::new(run) })
    }

    /// Does it, as the flags of every command say. What they get wrong is refused before the work.
    pub fn run(self, common: &Common) -> Result<Reply> {
        let format = common.format();
        if format.is_special() && !self.own_formats.contains(&format) {
            return Err(format.not_offered());
        }
        let guard = falsum_commands::guard_outputs();
        common.html.as_deref().map(check_page).transpose()?;
        let mut reply = (self.run)()?;
        reply.title.clone_from(&common.title);
        if let Some(path) = &common.html {
            output::write_bytes(path, reply.print(Format::Html)?.as_bytes())?;
        }
        reply.took_standard_output = guard.has_used_standard_output();
        reply.outcome = match (reply.outcome, common.on_inconclusive) {
            (Outcome::Inconclusive, Some(OnInconclusive::Pass)) => Outcome::Done,
            (Outcome::Inconclusive, Some(OnInconclusive::Fail)) => Outcome::Fail,
            (outcome, _) => outcome,
        };
        Ok(reply)
    }
}

/// A slip such as `--html run.txt` must not destroy a user's data.
fn check_page(path: &Path) -> Result<()> {
    let is_page = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    if !is_page && !output::is_stream(path) && path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
    {
        return Err(Error::usage("a page would replace this file", "Give --html a name that ends in .html.")
            .in_file(path));
    }
    output::check_page(path)
}
