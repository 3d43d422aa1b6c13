//! Runs the binary and reads what it printed.

use std::ffi::OsStr;
use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;

/// The root of the checkout.
pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A scratch folder that commands run in.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// What a Python program prints when it runs here, or `None` once the test has been marked as skipped.
    pub fn python(&self, program: &str) -> Option<String> {
        let program = format!("import os, sys\nos.chdir(sys.argv[1])\n{program}");
        falsum_testkit::python([OsStr::new("-c"), program.as_ref(), self.0.path().as_os_str()])
    }

    /// The binary, with a cache of its own so that no test sees another's results.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
        command.current_dir(self.0.path()).env("FALSUM_CACHE", self.path(".cache"));
        command
    }

    /// Runs a command line whose words hold no spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.run_with(line, [""; 0])
    }

    /// Runs a command line followed by words that may hold spaces, such as paths.
    pub fn run_with<S: AsRef<OsStr>>(&self, line: &str, more: impl IntoIterator<Item = S>) -> Ran {
        Ran::of(self.command().args(line.split_whitespace()).args(more))
    }
}

/// What a finished command left.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let ran = Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(!ran.stderr.contains("panicked at"), "{}", ran.stderr);
        ran
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    /// Asserts exit 2, no result, and a message with each of `words`.
    #[track_caller]
    pub fn is_refused(&self, words: &[&str]) {
        assert_eq!(self.exits(2).stdout, "");
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in: {}", self.stderr);
        }
    }

    /// Asserts that standard output has `phrase`, however it was wrapped or padded.
    #[track_caller]
    pub fn prints(&self, phrase: &str) -> &Self {
        let flowed = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flowed.contains(phrase), "{phrase:?} is not in: {}", self.stdout);
        self
    }

    /// The report, which must have the fields that every report has.
    #[track_caller]
    pub fn json(&self) -> Value {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"));
        assert!(report["format"].is_u64() && report["findings"].is_array(), "{report}");
        report
    }

    /// The message of the report's finding with this code.
    #[track_caller]
    pub fn finding(&self, code: &str) -> Option<String> {
        let report = self.json();
        let found = report["findings"].as_array()?.iter().find(|finding| finding["code"] == code)?;
        found["message"].as_str().map(str::to_owned)
    }

    /// Whether a model was out of reach, in which case the test has been marked as skipped.
    pub fn was_blocked(&self) -> bool {
        let blocked = self.code == 2 && self.stderr.contains("BLOCKED");
        if blocked {
            falsum_testkit::skip(self.stderr.trim());
        }
        blocked
    }
}

/// The number at a JSON pointer, such as `/runs/0/means/AP`.
#[track_caller]
pub fn number(report: &Value, pointer: &str) -> f64 {
    report
        .pointer(pointer)
        .and_then(Value::as_f64)
        .unwrap_or_else(|| panic!("no number at {pointer}: {report}"))
}
