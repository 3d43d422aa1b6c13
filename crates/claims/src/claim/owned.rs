//! Which files are a claim's: its records, and the evaluation data that it has locked.

use std::path::{Path, PathBuf};

use falsum_data::output::is_same_file;
use falsum_evidence::Error;
use falsum_evidence::wording::quoted;

use super::history::Lock;
use super::project::{CLAIMS, Folder, LATEST_RUN, LOCK, RUNS, SPEC, VERDICT};
use super::{Project, inputs};

/// Why the file at `real`, a path without links, may not be an output, if it is a claim's. The claims are
/// those of any project that holds the file or the working directory.
pub(crate) fn refusal_to_replace(real: &Path) -> Option<Error> {
    let here = std::env::current_dir().unwrap_or_default();
    let further = here.ancestors().filter(|root| !real.starts_with(root));
    let roots = real.ancestors().chain(further).filter(|root| root.join(CLAIMS).is_dir());
    roots.map(Project::new).find_map(|project| {
        let names = project.names().ok()?;
        names.iter().find_map(|name| refusal(&project, &project.folder(name).ok()?, real))
    })
}

fn refusal(project: &Project, folder: &Folder, real: &Path) -> Option<Error> {
    let holds =
        |own: PathBuf| is_same_file(&own, real) || own.canonicalize().is_ok_and(|own| real.starts_with(own));
    let name = quoted(&folder.name);
    if [SPEC, LOCK, VERDICT, LATEST_RUN, RUNS].into_iter().any(|file| holds(folder.file(file))) {
        return Some(Error::usage(
            format!("this is a record of the claim {name}"),
            "Give the output another name.",
        ));
    }
    let spec = Lock::read(&folder.file(LOCK)).ok()??.spec()?;
    let sources = inputs::evaluation_sources(project, &spec);
    (real.exists() && sources.values().any(|source| holds(project.root.join(source)))).then(|| {
        let remedy = "Give the output another name. To change the claim's data, remove the file first.";
        Error::usage(format!("the claim {name} has locked this file"), remedy)
    })
}
