//! Bytes become text here: by a byte-order mark, or else by the encoding that the user names, or else
//! as UTF-8. Nothing is guessed.

use std::cell::RefCell;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use falsum_evidence::wording::{quoted, shell_word};
use falsum_evidence::{Error, Result};

use super::{STANDARD_INPUT, count_lines, extension};

/// The standards of these formats make them Unicode, and programs write them so on every system.
const ALWAYS_UNICODE: [&str; 5] = ["json", "jsonl", "ndjson", "yaml", "yml"];

thread_local! {
    static NAMED: RefCell<Vec<NamedEncoding>> = RefCell::default();
}

/// An encoding as the user names it: `NAME` for a command's data, or `FILE=NAME` for one file.
#[derive(Debug, Clone)]
pub struct NamedEncoding {
    /// Canonical, so that any spelling of the path finds it.
    file: Option<PathBuf>,
    encoding: &'static Encoding,
}

impl FromStr for NamedEncoding {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let (file, label) = word.rsplit_once('=').map_or((None, word), |(file, label)| (Some(file), label));
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let remedy = "Use a name from the WHATWG Encoding Standard, such as windows-1252, windows-1251, \
                          shift_jis, gbk, big5 or euc-kr.";
            Error::usage(format!("there is no encoding {}", quoted(label)), remedy)
        })?;
        let find = |file: &Path| {
            crate::root::check_place(file)?;
            file.canonicalize().map_err(|error| Error::reading(file, &error))
        };
        Ok(Self { file: file.map(Path::new).map(find).transpose()?, encoding })
    }
}

/// Files that this thread opens are now read in these encodings.
pub fn use_encodings(named: &[NamedEncoding]) {
    NAMED.set(named.to_vec());
}

/// The encoding that was named for this very file.
pub(super) fn of_file(path: &Path) -> Option<&'static Encoding> {
    last_named(|file| file.is_some_and(|file| path.canonicalize().is_ok_and(|real| real == file)))
}

/// The same, or else the one that was named for all the data.
pub(super) fn of_data(path: &Path) -> Option<&'static Encoding> {
    let is_unicode = || ALWAYS_UNICODE.contains(&extension(path).as_str());
    of_file(path).or_else(|| last_named(|file| file.is_none() && !is_unicode()))
}

/// Whether the user has named another encoding than UTF-8 for this file.
pub(crate) fn has_named_encoding(path: &Path) -> bool {
    of_data(path).is_some_and(|encoding| encoding != UTF_8)
}

fn last_named(applies: impl Fn(Option<&Path>) -> bool) -> Option<&'static Encoding> {
    NAMED.with_borrow(|all| all.iter().rfind(|named| applies(named.file.as_deref())).map(|it| it.encoding))
}

/// The encoding of a text that starts with `head`.
pub(super) fn in_force(head: &[u8], named: Option<&'static Encoding>) -> &'static Encoding {
    Encoding::for_bom(head).map(|(marked, _)| marked).or(named).unwrap_or(UTF_8)
}

/// The text as UTF-8, without a byte-order mark. [`check`] finds what couldn't be decoded.
pub(super) fn decoded<R: Read>(bytes: R, encoding: &'static Encoding) -> impl Read + use<R> {
    let other = Some(encoding).filter(|encoding| *encoding != UTF_8);
    DecodeReaderBytesBuilder::new().encoding(other).utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Refuses decoded lines whose bytes weren't in `encoding`. UTF-8 passes through unchecked, and in any
/// other encoding the decoder puts U+FFFD for what it can't read.
pub(super) fn check(lines: &[u8], first_line: u64, encoding: &'static Encoding, file: &Path) -> Result<()> {
    let mut valid = Encoding::utf8_valid_up_to(lines);
    if encoding != UTF_8 {
        valid = memchr::memmem::find(lines, "\u{fffd}".as_bytes()).unwrap_or(valid);
    }
    if valid == lines.len() {
        return Ok(());
    }
    let example = match file == Path::new(STANDARD_INPUT) {
        true => "windows-1252".into(),
        false => shell_word(&format!("{}=windows-1252", file.display())),
    };
    let remedy = format!(
        "Save the file as UTF-8 (in Excel, as \"CSV UTF-8\"), or name its encoding, as in --encoding {example}."
    );
    let error = Error::input(format!("this line isn't {}", encoding.name()), remedy);
    Err(error.in_file(file).at_line(first_line + count_lines(&lines[..valid])))
}
