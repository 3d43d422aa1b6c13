//! SHA-256, of bytes and of files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};
use sha2::{Digest, Sha256};

const BLOCK: usize = 128 << 10;

/// The SHA-256 of `bytes`.
pub fn digest(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&digest(bytes))
}

/// The SHA-256 of a file's bytes as they are stored, in lower-case hexadecimal.
pub fn sha256_file(path: &Path) -> Result<String> {
    crate::root::check(path)?;
    File::open(path).and_then(sha256_stream).map_err(|error| Error::reading(path, &error))
}

/// The SHA-256 of all that `reader` yields, in lower-case hexadecimal and constant memory.
pub fn sha256_stream(reader: impl Read) -> io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(BLOCK, reader), Sha256::new());
    loop {
        checkpoint();
        let length = match reader.fill_buf() {
            Ok([]) => return Ok(hex(&hasher.finalize())),
            Ok(block) => {
                hasher.update(block);
                block.len()
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            Err(error) => return Err(error),
        };
        reader.consume(length);
    }
}

/// Two lower-case hexadecimal digits a byte.
pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_examples_of_fips_180_match() {
        assert_eq!(sha256(b"abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        assert_eq!(
            sha256_stream(io::repeat(b'a').take(1_000_000)).unwrap(),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"
        );
    }
}
