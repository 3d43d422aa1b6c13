//! The layers between a file's bytes and its content: gzip, its encoding and lone carriage returns.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use falsum_evidence::{Error, Result};
use flate2::read::MultiGzDecoder;

use super::{Kind, encoding};

pub(super) type Reader = Box<dyn Read + Send>;

const HEAD: usize = 64 << 10;
/// Real runs and tables shrink 3 to 30 times. Past [`ALWAYS_UNPACKED`], more than this is refused.
pub(crate) const GREATEST_EXPANSION: u64 = 200;
const ALWAYS_UNPACKED: u64 = 128 << 20;

const UNPACK: &str = "Unpack it first; gzip is the one compression that is read.";
/// How files that can't be read begin, what they are, and the remedy.
const FOREIGN: [(&[u8], &str, &str); 9] = [
    (
        b"\xD0\xCF\x11\xE0",
        "an old or encrypted Excel file",
        "Save it as .xlsx without a password, or as CSV.",
    ),
    (b"\x28\xB5\x2F\xFD", "compressed with zstd", UNPACK),
    (b"\xFD7zXZ", "compressed with xz", UNPACK),
    (b"BZh91AY", "compressed with bzip2", UNPACK),
    (b"\x1F\x8B", "gzipped twice", "Unpack it once with gunzip."),
    (b"\xFF\xFE\0\0", "UTF-32 text", "Save it as UTF-8."),
    (b"\0\0\xFE\xFF", "UTF-32 text", "Save it as UTF-8."),
    (b"ARROW1\0", "an Arrow or Feather file", "Save it as Parquet."),
    (b"version https://git-lfs", "a Git LFS pointer, not the data", "Run `git lfs pull`."),
];

pub(super) struct Unpacked {
    pub(super) head: Vec<u8>,
    pub(super) rest: Reader,
    pub(super) kind: Kind,
    pub(super) encoding: &'static Encoding,
}

pub(super) fn is_gzip(head: &[u8]) -> bool {
    head.starts_with(b"\x1F\x8B")
}

pub(super) fn unpack(mut stream: Unpacked, named: Option<&'static Encoding>) -> io::Result<Unpacked> {
    if is_gzip(&stream.head) {
        stream = stream
            .through(|packed| Gunzip { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), unpacked: 0 })?;
    }
    if let Some((_, what, remedy)) = FOREIGN.iter().find(|(start, ..)| stream.head.starts_with(start)) {
        return Err(io::Error::other(Error::input(format!("this is {what}"), *remedy)));
    }
    match stream.head.as_slice() {
        // A page or a footer follows Parquet's mark, and either begins with a Thrift field, not a letter.
        [b'P', b'A', b'R', b'1', 0x10..0x20, ..] => Ok(Unpacked { kind: Kind::Parquet, ..stream }),
        [b'P', b'K', 3, 4, ..] => Ok(Unpacked { kind: Kind::Workbook, ..stream }),
        head if head.starts_with(b"\x93NUMPY") => Ok(Unpacked { kind: Kind::Matrix, ..stream }),
        _ => stream.into_text(named),
    }
}

/// Refuses compressed data that expands as no real data does, before it fills the memory.
pub(crate) fn check_expansion(packed: u64, unpacked: u64) -> Result<()> {
    if unpacked <= ALWAYS_UNPACKED.max(packed.saturating_mul(GREATEST_EXPANSION)) {
        return Ok(());
    }
    let cause = format!("it unpacks to more than {GREATEST_EXPANSION} times its size");
    Err(Error::input(cause, "If it is the right file, unpack it yourself or save it as CSV."))
}

impl Unpacked {
    pub(super) fn peek(mut rest: Reader) -> io::Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        if head.len() < HEAD {
            // A terminal would wait for a second end of input.
            rest = Box::new(io::empty());
        }
        Ok(Self { head, rest, kind: Kind::Text, encoding: UTF_8 })
    }

    fn through<R: Read + Send + 'static>(self, layer: impl FnOnce(Reader) -> R) -> io::Result<Self> {
        let layered = layer(Box::new(Cursor::new(self.head).chain(self.rest)));
        Ok(Self { encoding: self.encoding, ..Self::peek(Box::new(layered))? })
    }

    fn into_text(mut self, named: Option<&'static Encoding>) -> io::Result<Self> {
        let encoding = encoding::in_force(&self.head, named);
        self = Self { encoding, ..self }.through(|bytes| encoding::decoded(bytes, encoding))?;
        let count = |wanted: fn(&u8) -> bool| self.head.iter().filter(|byte| wanted(byte)).count();
        if count(|byte| *byte < b'\t') > 1 + self.head.len() / 50 {
            let cause = "this is binary data, or UTF-16 without a byte-order mark";
            let remedy = "Save it as UTF-8 text, Parquet or xlsx, or give --encoding utf-16le.";
            return Err(io::Error::other(Error::input(cause, remedy)));
        }
        let first_end = memchr::memchr2(b'\r', b'\n', &self.head).map(|at| &self.head[at..]);
        let ends_with_cr = matches!(first_end, Some([b'\r'] | [b'\r', 0x20..=0xFF, ..] | [b'\r', b'\t', ..]))
            || first_end.is_some_and(|end| end.starts_with(b"\r\r") && !end.starts_with(b"\r\r\n"));
        if ends_with_cr && count(|byte| *byte == b'\r') > count(|byte| *byte == b'\n') {
            return self.through(CarriageReturns);
        }
        Ok(self)
    }
}

struct Gunzip {
    /// The `Take` only counts the packed bytes.
    decoder: MultiGzDecoder<io::Take<Reader>>,
    unpacked: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => io::Error::other(Error::input(
                format!("the gzip data is damaged or cut short ({error})"),
                "Copy or make the file again.",
            )),
            _ => error,
        })?;
        self.unpacked += length as u64;
        check_expansion(u64::MAX - self.decoder.get_ref().limit(), self.unpacked)
            .map_err(io::Error::other)?;
        Ok(length)
    }
}

/// Lines that end in a lone CR, as Excel's "CSV (Macintosh)" does.
struct CarriageReturns(Reader);

impl Read for CarriageReturns {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}
