//! Keeping a command's outputs apart from its inputs, and from each other.
//!
//! Every reader passes [`root::check`](crate::root::check) and every output is checked before the work,
//! so both are known here without a list in any command. Whichever of two clashing uses comes second is
//! refused.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use falsum_evidence::{Error, Result};

use super::destination::Identity;

/// Refuses a file that is no command's to write, whether or not it was read.
type Veto = fn(&Path) -> Result<()>;

thread_local! {
    static USES: RefCell<Uses> = RefCell::default();
}

#[derive(Default)]
struct Uses {
    /// One for each guard that is held.
    vetoes: Vec<Veto>,
    inputs: Vec<Identity>,
    outputs: Vec<Output>,
    writes_to_standard_output: usize,
}

struct Output {
    identity: Identity,
    path: PathBuf,
    role: Role,
}

/// What is written to an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Result,
    /// A result that may turn out to be its own input with more columns, which only the table can tell.
    Table,
    Page,
}

/// While it is held, no file that this thread reads can be an output. Guards nest, and an outer one's
/// outputs stay guarded in an inner one.
#[must_use]
pub struct Guard {
    inputs_before: usize,
    outputs_before: usize,
    writes_before: usize,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Guard {
    /// `veto` sees each output, and refuses those that are records.
    pub fn new(veto: Veto) -> Self {
        USES.with_borrow_mut(|uses| {
            uses.vetoes.push(veto);
            Self {
                inputs_before: uses.inputs.len(),
                outputs_before: uses.outputs.len(),
                writes_before: uses.writes_to_standard_output,
                stays_on_its_thread: PhantomData,
            }
        })
    }

    /// Whether an output has gone to standard output, so that nothing else should.
    pub fn has_used_standard_output(&self) -> bool {
        USES.with_borrow(|uses| uses.writes_to_standard_output > self.writes_before)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        USES.with_borrow_mut(|uses| {
            uses.vetoes.pop();
            uses.inputs.truncate(self.inputs_before);
            uses.outputs.truncate(self.outputs_before);
        });
    }
}

fn veto() -> Option<Veto> {
    USES.with_borrow(|uses| uses.vetoes.last().copied())
}

pub(crate) fn note_input(path: &Path) -> Result<()> {
    // The shell may have put a file behind standard input.
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    let Some(identity) = veto().and_then(|_| Identity::of(path)) else { return Ok(()) };
    USES.with_borrow_mut(|uses| {
        match uses.outputs.iter().find(|output| output.identity == identity && output.role != Role::Table) {
            Some(output) => return Err(is_an_input(&output.path)),
            None => uses.inputs.push(identity),
        }
        Ok(())
    })
}

/// What the veto reads to make up its mind is no input of the command.
fn check_veto(path: &Path) -> Result<()> {
    let Some(veto) = veto() else { return Ok(()) };
    let uses = USES.take();
    let verdict = veto(path);
    USES.set(uses);
    verdict
}

pub(super) fn note_output(path: &Path, role: Role) -> Result<()> {
    let Some(identity) = veto().and_then(|_| Identity::of(path)) else { return Ok(()) };
    check_veto(path)?;
    USES.with_borrow_mut(|uses| {
        if role != Role::Table && uses.inputs.contains(&identity) {
            return Err(is_an_input(path));
        }
        match uses.outputs.iter_mut().find(|output| output.identity == identity) {
            None => uses.outputs.push(Output { identity, path: path.to_owned(), role }),
            Some(earlier) if (earlier.role == Role::Page) != (role == Role::Page) => {
                let error = Error::usage("two outputs would be written here", "Give each a file of its own.");
                return Err(error.in_file(path));
            }
            Some(earlier) if role == Role::Result => earlier.role = role,
            Some(_) => {}
        }
        Ok(())
    })
}

pub(super) fn note_standard_output() {
    USES.with_borrow_mut(|uses| uses.writes_to_standard_output += 1);
}

fn is_an_input(path: &Path) -> Error {
    Error::usage("the output would overwrite a file that the command reads", "Give the output another name.")
        .in_file(path)
}
