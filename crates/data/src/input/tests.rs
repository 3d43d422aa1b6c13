use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(unit).collect()
}

fn whole(bytes: &[u8]) -> Result<String> {
    Input::from_bytes("file", bytes)?.read_text()
}

fn in_pieces(bytes: &[u8], about: usize) -> Result<String> {
    let (mut input, mut lines, mut text) = (Input::from_bytes("file", bytes)?, Vec::new(), Vec::new());
    while let Some(first_line) = input.next_lines(&mut lines, about)? {
        assert_eq!(first_line, 1 + count_lines(&text));
        assert!(text.is_empty() || text.ends_with(b"\n"));
        text.extend(&lines);
    }
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn every_way_of_saving_gives_the_same_text() {
    let text = "café €5\n".repeat(20_000) + "last";
    let (front, back) = text.as_bytes().split_at(1001);
    for saved in [
        text.clone().into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16(&text, u16::to_le_bytes),
        gzip(&utf16(&text, u16::to_be_bytes)),
        [gzip(front), gzip(back)].concat(),
    ] {
        assert!(whole(&saved).unwrap() == text);
        assert!(in_pieces(&saved, 1000).unwrap() == text);
    }
}

#[test]
fn a_named_encoding_is_obeyed_unless_there_is_a_byte_order_mark() {
    let read = |bytes: &[u8], encoding| {
        let stream = Box::new(Cursor::new(bytes.to_vec()));
        Input::new(Path::new("file"), stream, Some(encoding))?.into_reopener(u64::MAX)?.open()?.read_text()
    };
    let text = "東京\n".repeat(30_000);
    let saved = encoding_rs::SHIFT_JIS.encode(&text).0;
    assert!(read(&saved, encoding_rs::SHIFT_JIS).unwrap() == text);
    assert_eq!(read("\u{feff}é".as_bytes(), encoding_rs::WINDOWS_1251).unwrap(), "é");
    assert_eq!(read(&utf16("é", u16::to_be_bytes), encoding_rs::GBK).unwrap(), "é");
    assert_eq!(read(&utf16("id\n", u16::to_le_bytes)[2..], encoding_rs::UTF_16LE).unwrap(), "id\n");
    let error = read(&saved[..saved.len() - 2], encoding_rs::SHIFT_JIS).unwrap_err();
    assert_eq!((error.line(), error.cause()), (Some(30_000), "this line isn't Shift_JIS"));
}

#[test]
fn what_is_not_utf_8_is_refused_at_its_line_however_the_file_is_cut() {
    let mixed = ["é\n".as_bytes(), "plain\n".repeat(30_000).as_bytes(), b"\xE9\n"].concat();
    assert_eq!(whole(&mixed).unwrap_err().line(), Some(30_002));
    assert_eq!(in_pieces(&mixed, 100).unwrap_err(), whole(&mixed).unwrap_err());
}

#[test]
fn damaged_and_foreign_files_are_named() {
    let packed = gzip("a,b\n".repeat(1000).as_bytes());
    let wide = utf16("id,label\n", u16::to_le_bytes);
    for (bytes, cause) in [
        (&packed[..packed.len() - 9], "cut short"),
        (&wide[..wide.len() - 1], "isn't UTF-16LE"),
        (&wide[2..], "without a byte-order mark"),
        (&b"\xD0\xCF\x11\xE0"[..], "Excel"),
    ] {
        assert!(whole(bytes).unwrap_err().cause().contains(cause), "{cause}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let mut input = Input::new(Path::new("file"), Box::new(io::repeat(b'x')), None).unwrap();
    let error = input.next_lines(&mut Vec::new(), 1 << 20).unwrap_err();
    assert_eq!((error.line(), error.cause()), (Some(1), "the line is longer than 64 MiB"));
}

#[test]
fn gzip_that_expands_without_end_is_refused() {
    let bomb = gzip(&vec![b'\n'; 1 << 20]).repeat(4000);
    assert!(whole(&bomb).unwrap_err().cause().contains("200 times"));
}

#[test]
fn a_bracket_alone_does_not_make_json() {
    let is_json = |text: &str| Input::from_bytes("file", text).unwrap().looks_like_json();
    assert!(is_json(" [{\"a\": NaN}]") && is_json("{\"a\": 1}\n{\"a\"") && is_json("[\n{'a': 1}]"));
    assert!(!is_json("[draft] scores\nid,p\n") && !is_json("[1],0.5\n") && !is_json("{a1f0} Q0 d 1 2 x\n"));
}
