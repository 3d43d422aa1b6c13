//! Running a user's command with a time limit, and keeping what it printed.

use std::cell::Cell;
use std::io::{self, IsTerminal, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use falsum_evidence::interrupt;

use crate::time::Timestamp;

/// A command that prints more than this to one stream is stopped.
pub const LONGEST_OUTPUT: usize = 1 << 30;
/// How long the processes that a command leaves behind may hold its output open.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(2);

/// How to run a command.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// The command, and every process that it started, is killed after this long.
    pub time_limit: Option<Duration>,
    /// Whether its output is also copied to standard error as it comes.
    pub echo: bool,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With this exit code, or minus the signal that killed it, as Python reports it.
    Exited(i32),
    /// It was killed at the time limit.
    TimedOut,
}

/// What a command left, even if it was killed.
#[derive(Debug, Clone)]
pub struct Finished {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
    /// When it started.
    pub started: Timestamp,
    /// When it ended.
    pub ended: Timestamp,
    /// How long it took, by a clock that is never adjusted.
    pub duration: Duration,
}

/// A command line for the system's shell.
pub fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

/// Runs `command` to its end. It shares our standard input, unless that is a terminal.
///
/// An error means that it couldn't be started, or that it printed more than [`LONGEST_OUTPUT`].
pub fn run(mut command: Command, options: Options) -> io::Result<Finished> {
    let mut group = Group::around(&mut command)?;
    if io::stdin().is_terminal() {
        command.stdin(Stdio::null());
    }
    let (started, clock) = (Timestamp::now(), Instant::now());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let captures = [Capture::start(child.stdout.take()), Capture::start(child.stderr.take())];
    let echo = || captures.iter().filter(|_| options.echo).for_each(Capture::echo);
    wait_until(options.time_limit, || {
        echo();
        !matches!(child.try_wait(), Ok(None))
            || captures.iter().any(Capture::has_overflowed)
            || interrupt::is_raised()
    });
    let ending = child.try_wait()?.map_or(Ending::TimedOut, |status| Ending::Exited(return_code(status)));
    let (ended, duration) = (Timestamp::now(), clock.elapsed());

    let are_drained = || captures.iter().all(|capture| capture.reader.is_finished());
    if ending == Ending::TimedOut || !wait_until(Some(GRACE), are_drained) {
        group.kill();
        let _ = child.kill();
        child.wait()?;
        wait_until(Some(GRACE), are_drained);
    }
    // An interrupted command has been killed like a late one, but must not be recorded as late.
    if ending == Ending::TimedOut {
        interrupt::checkpoint();
    }
    echo();
    if captures.iter().any(Capture::has_overflowed) {
        return Err(io::Error::other(format!("it printed more than {} MiB", LONGEST_OUTPUT >> 20)));
    }
    let [stdout, stderr] = captures.map(|capture| std::mem::take(&mut *capture.bytes.lock()));
    Ok(Finished { ending, stdout, stderr, started, ended, duration })
}

/// Whether `is_done` came true within the limit.
fn wait_until(limit: Option<Duration>, mut is_done: impl FnMut() -> bool) -> bool {
    let clock = Instant::now();
    while !is_done() {
        if limit.is_some_and(|limit| clock.elapsed() >= limit) {
            return false;
        }
        thread::sleep(POLL);
    }
    true
}

fn return_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return -signal;
    }
    status.code().unwrap_or(-1)
}

/// One stream of a command, read as it comes so that a full pipe never stalls the command.
struct Capture {
    bytes: Shared,
    echoed: Cell<usize>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(stream: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Shared::default();
        let mut kept = bytes.clone();
        let reader = thread::spawn(move || {
            let Some(stream) = stream else { return };
            let _ = io::copy(&mut stream.take(LONGEST_OUTPUT as u64 + 1), &mut kept);
        });
        Self { bytes, echoed: Cell::new(0), reader }
    }

    /// The reader doesn't echo, so that a stalled standard error can't cost us any output.
    fn echo(&self) {
        let new = self.bytes.lock()[self.echoed.get()..].to_vec();
        self.echoed.update(|echoed| echoed + new.len());
        let _ = io::stderr().write_all(&new);
    }

    fn has_overflowed(&self) -> bool {
        self.bytes.lock().len() > LONGEST_OUTPUT
    }
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Vec<u8>>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A process group for the command and its descendants.
///
/// Ctrl-C doesn't reach another group, so this one is led by a shell that waits on a pipe from us
/// and kills the group when the pipe closes. Nothing outlives an interrupted Falsum that way, and
/// no signal handler is needed. Without process groups, only the command itself is killed.
struct Group(Option<Child>);

impl Group {
    #[cfg(unix)]
    fn around(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let mut leader = shell("read line; kill -s KILL -- -$$");
        let leader = leader
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(leader.id().cast_signed());
        Ok(Self(Some(leader)))
    }

    #[cfg(not(unix))]
    fn around(_command: &mut Command) -> io::Result<Self> {
        Ok(Self(None))
    }

    fn kill(&mut self) {
        if let Some(mut leader) = self.0.take() {
            // Waiting closes the leader's standard input first.
            let _ = leader.wait();
        }
    }
}

impl Drop for Group {
    /// Ends the leader alone: a server that the command put in the background stays up.
    fn drop(&mut self) {
        if let Some(leader) = &mut self.0 {
            let _ = leader.kill();
            let _ = leader.wait();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn both_streams_and_the_exit_code_are_kept() {
        let finished =
            run(shell("head -c 300000 /dev/zero; echo oops >&2; exit 7"), Options::default()).unwrap();
        assert_eq!(finished.ending, Ending::Exited(7));
        assert_eq!((finished.stdout.len(), &finished.stderr[..]), (300_000, &b"oops\n"[..]));
    }

    #[test]
    fn the_time_limit_ends_every_descendant_and_keeps_the_output() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell("echo early; (while sleep 0.05; do echo >> beats; done) & sleep 60");
        command.current_dir(folder.path());
        let finished =
            run(command, Options { time_limit: Some(Duration::from_secs(1)), echo: false }).unwrap();
        assert_eq!((finished.ending, &finished.stdout[..]), (Ending::TimedOut, &b"early\n"[..]));
        let beats = || std::fs::read(folder.path().join("beats")).unwrap_or_default().len();
        let before = beats();
        thread::sleep(Duration::from_millis(300));
        assert_eq!(beats(), before);
    }

    #[test]
    fn a_process_left_in_the_background_is_not_waited_for() {
        let finished = run(shell("sleep 600 & echo done"), Options::default()).unwrap();
        assert_eq!((finished.ending, &finished.stdout[..]), (Ending::Exited(0), &b"done\n"[..]));
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = run(Command::new("no-such-program"), Options::default()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
