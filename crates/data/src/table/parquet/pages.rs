//! The sizes that a column's pages declare.
//!
//! The decoder allocates whatever a page's header asks for, and a failed allocation ends the process. So
//! the headers are read first, without their pages.

use std::io::{BufReader, Read};

use falsum_evidence::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;
use polars_parquet_format::{Encoding, PageHeader};

use super::{File, unreadable};
use crate::input::check_expansion;

/// The most that a header may hold, with its statistics.
const LARGEST_HEADER: usize = 16 << 20;
/// The most that a decoded value takes, beside the page that holds its text.
const VALUE_BYTES: u64 = 64;
/// About how much is decoded at a time.
const STEP_BYTES: u64 = 64 << 20;
const LONGEST_STEP: u64 = 4096;

/// Refuses a chunk of `rows` rows that is damaged or swollen, and says how many to decode at a time.
pub(super) fn check(file: &File, chunk: &ColumnChunkMetaData, rows: usize) -> Result<usize> {
    let (mut offset, length) = chunk.byte_range();
    let end = offset + length;
    let (mut unpacked, mut values, mut longest_copied) = (0, 0, 0);
    while offset < end {
        let (header, header_length) = header_at(file, offset)?;
        let (packed, size) = (count(header.compressed_page_size)?, count(header.uncompressed_page_size)?);
        offset += header_length + packed;
        let entries = header.dictionary_page_header.map_or(Ok(0), |page| count(page.num_values))?;
        if offset > end.min(file.bytes.length()) || entries > size {
            return Err(unreadable("a page's sizes don't fit"));
        }
        check_expansion(packed, size)?;
        unpacked += size + entries * VALUE_BYTES / 2;
        let first_kind = header.data_page_header.map(|page| (page.num_values, page.encoding));
        let second_kind = header.data_page_header_v2.map(|page| (page.num_values, page.encoding));
        if let Some((in_page, encoding)) = first_kind.or(second_kind) {
            values += count(in_page)?;
            // Here a value repeats the start of the one before it, so each may be as long as its page.
            if encoding == Encoding::DELTA_BYTE_ARRAY {
                longest_copied = size.max(longest_copied);
            }
        }
    }
    if Ok(values) != u64::try_from(chunk.num_values()) {
        return Err(unreadable("its counts of values disagree"));
    }
    let decoded = unpacked + values * VALUE_BYTES;
    file.allowance.check(decoded)?;
    let of_a_row = longest_copied.max(decoded / rows as u64).max(1);
    Ok((STEP_BYTES / of_a_row).clamp(1, LONGEST_STEP) as usize)
}

/// A page's header, and its length.
fn header_at(file: &File, offset: u64) -> Result<(PageHeader, u64)> {
    let mut bytes = BufReader::new(file.bytes.reader(offset)).take(LARGEST_HEADER as u64);
    let mut thrift = TCompactInputProtocol::new(&mut bytes, LARGEST_HEADER);
    let header = PageHeader::read_from_in_protocol(&mut thrift);
    Ok((header.map_err(|_| unreadable("a page's header is damaged"))?, LARGEST_HEADER as u64 - bytes.limit()))
}

fn count(declared: i32) -> Result<u64> {
    declared.try_into().map_err(|_| unreadable("a page declares a negative size"))
}
