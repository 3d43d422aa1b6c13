//! Git hooks that call whatever hook was there before, and then the guard.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use falsum_evidence::wording::shell_word;
use falsum_evidence::{Error, Result};
use serde::Serialize;

use super::{Project, project};

const MARK: &str = "# Written by `falsum claim hook install`; `falsum claim hook uninstall` removes it.";
/// The extension that a user's own hook is kept under.
const KEPT: &str = "before-falsum";

/// A hook of Git's that can guard claims.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hook {
    /// Refuses a commit whose message affirms an unsupported claim.
    CommitMsg,
    /// Refuses a push while a claim has failed or drifted.
    PrePush,
}

/// What became of one hook.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HookChange {
    /// Which hook.
    pub hook: Hook,
    /// Its file.
    pub path: PathBuf,
    /// Whether anything was written or removed.
    pub changed: bool,
    /// Where the user's own hook is now, if there is one.
    pub own_hook: Option<PathBuf>,
}

/// Writes a hook that calls `program`, or failing that the `falsum` on the path.
pub fn install_hook(project: &Project, hook: Hook, program: Option<&Path>) -> Result<HookChange> {
    let (path, kept) = paths(project, hook)?;
    if is_there(&path) && !is_ours(&path) {
        if is_there(&kept) {
            let cause =
                format!("this hook isn't Falsum's, and an earlier one is already kept as {}", kept.display());
            return Err(Error::usage(cause, "Merge the two, remove one, and install again.").in_file(path));
        }
        fs::rename(&path, &kept).map_err(|error| Error::writing(&kept, &error))?;
    }
    let script = script(project, hook, program, &kept)?;
    let changed = fs::read_to_string(&path).ok().as_ref() != Some(&script);
    project::write(&path, script.as_bytes())?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(|error| Error::writing(&path, &error))?;
    Ok(HookChange { hook, path, changed, own_hook: is_there(&kept).then_some(kept) })
}

/// Removes Falsum's hook and puts the user's own back. Any other hook is left alone.
pub fn uninstall_hook(project: &Project, hook: Hook) -> Result<HookChange> {
    let (path, kept) = paths(project, hook)?;
    let changed = is_ours(&path);
    if changed && is_there(&kept) {
        fs::rename(&kept, &path).map_err(|error| Error::writing(&path, &error))?;
    } else if changed {
        project::remove(&path)?;
    }
    Ok(HookChange { hook, own_hook: is_there(&path).then(|| path.clone()), path, changed })
}

fn paths(project: &Project, hook: Hook) -> Result<(PathBuf, PathBuf)> {
    let name = match hook {
        Hook::CommitMsg => "commit-msg",
        Hook::PrePush => "pre-push",
    };
    let path = project.root.join(ask_git(project, &["--git-path", "hooks"])?).join(name);
    Ok((path.clone(), path.with_extension(KEPT)))
}

fn ask_git(project: &Project, question: &[&str]) -> Result<String> {
    let output =
        Command::new("git").arg("rev-parse").args(question).current_dir(project.working_directory()).output();
    let output =
        output.map_err(|error| Error::blocked(format!("Git couldn't be run: {error}"), "Install it."))?;
    if !output.status.success() {
        return Err(Error::usage("this isn't inside a Git repository", "Run `git init` first."));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_ours(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|script| script.lines().nth(1) == Some(MARK))
}

fn script(project: &Project, hook: Hook, program: Option<&Path>, kept: &Path) -> Result<String> {
    let word = |path: &Path| shell_word(&path.to_string_lossy());
    // Git runs hooks at the top of the work tree, which the project may lie below.
    let mut guard =
        format!("claim guard --root {}", shell_word(&format!("./{}", ask_git(project, &["--show-prefix"])?)));
    if let Some(ledger) = &project.ledger {
        guard += &format!(
            " --ledger {}",
            word(&std::path::absolute(ledger).map_err(|e| Error::reading(ledger, &e))?)
        );
    }
    if hook == Hook::CommitMsg {
        guard += " --file \"$1\"";
    }
    // Hook managers choose their work by the script's name, which sourcing it preserves.
    let is_plain_sh = fs::read_to_string(kept)
        .is_ok_and(|script| matches!(script.lines().next(), Some("#!/bin/sh" | "#!/usr/bin/env sh")));
    let call = if is_plain_sh { "sh -c '. \"$0.before-falsum\"' \"$0\"" } else { "\"$0.before-falsum\"" };
    let program = word(program.unwrap_or(Path::new("falsum")));
    Ok(format!(
        "#!/bin/sh\n{MARK}\n\
         if [ -x \"$0.{KEPT}\" ]; then {call} \"$@\" || exit; fi\n\
         falsum={program}\n\
         [ -x \"$falsum\" ] || falsum=falsum\n\
         exec \"$falsum\" {guard}\n"
    ))
}
