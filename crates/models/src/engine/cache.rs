//! One model's results on disk, by a hash of their input.
//!
//! `values` holds the results end to end. `index` is a series of hash tables, each four times the last,
//! and an entry goes in the first whose bucket has room. So no entry ever moves, a look-up reads a bucket
//! or a few, and nothing is held in memory.
//!
//! Writers take a lock, and write values first. Readers take none: each value is checked against its
//! entry's checksum, so an entry that is half written, or damaged in any other way, is a miss.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use falsum_data::hash;

pub(super) type Key = [u8; 16];

/// A key, then the value's offset (8 bytes), length (4) and checksum (4), little-endian. Zeros are a free
/// place, as is all that lies past the file's end.
const ENTRY: usize = 32;
const BUCKET: usize = 32 * ENTRY;
const FIRST_TABLE_BUCKETS: u64 = 1024;
const GROWTH: u64 = 4;
/// Each table turns the key by this many more bits, so that keys which shared a bucket part.
const TURN: u32 = 29;
/// No result is this long, so an entry that says otherwise is damaged.
const LONGEST_VALUE: u32 = 1 << 24;

pub(super) struct Cache {
    index: File,
    values: File,
    /// A file apart, since on Windows a lock would shut readers out.
    lock: File,
}

pub(super) fn key([first, second]: [&str; 2]) -> Key {
    let length = (first.len() as u64).to_le_bytes();
    leading(&hash::digest(&[&length, first.as_bytes(), second.as_bytes()].concat()))
}

fn checksum(key: &Key, value: &[u8]) -> [u8; 4] {
    leading(&hash::digest(&[key, value].concat()))
}

fn leading<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}

impl Cache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let open = |name| {
            File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
        };
        Ok(Self { index: open("index")?, values: open("values")?, lock: open("lock")? })
    }

    /// Where the key's entry is or would go, and what is there.
    fn find(&self, key: &Key) -> io::Result<(u64, [u8; ENTRY])> {
        let (mut table, mut buckets, mut bits) = (0, FIRST_TABLE_BUCKETS, u128::from_le_bytes(*key));
        loop {
            let (start, mut bucket) = ((table + bits as u64 % buckets) * BUCKET as u64, [0; BUCKET]);
            read_at(&self.index, start, &mut bucket)?;
            let entries = bucket.as_chunks::<ENTRY>().0;
            if let Some(slot) = entries.iter().position(|entry| [*key, [0; 16]].contains(&leading(entry))) {
                return Ok((start + (slot * ENTRY) as u64, entries[slot]));
            }
            (table, buckets, bits) = (table + buckets, buckets * GROWTH, bits.rotate_right(TURN));
        }
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let (_, entry) = self.find(key).ok().filter(|(_, entry)| entry.starts_with(key))?;
        let length =
            Some(u32::from_le_bytes(leading(&entry[24..]))).filter(|&length| length <= LONGEST_VALUE)?;
        let mut value = vec![0; length as usize];
        read_at(&self.values, u64::from_le_bytes(leading(&entry[16..])), &mut value).ok()?;
        (checksum(key, &value) == entry[28..]).then_some(value)
    }

    pub fn put(&mut self, results: &[(Key, Vec<u8>)]) -> io::Result<()> {
        self.lock.lock()?;
        let written = self.append(results);
        self.lock.unlock().and(written)
    }

    fn append(&mut self, results: &[(Key, Vec<u8>)]) -> io::Result<()> {
        let mut offset = self.values.seek(SeekFrom::End(0))?;
        self.values.write_all(&results.iter().map(|(_, value)| &value[..]).collect::<Vec<_>>().concat())?;
        for (key, value) in results {
            let length = (value.len() as u32).to_le_bytes();
            let entry = [&key[..], &offset.to_le_bytes(), &length, &checksum(key, value)].concat();
            self.index.seek(SeekFrom::Start(self.find(key)?.0))?;
            self.index.write_all(&entry)?;
            offset += value.len() as u64;
        }
        Ok(())
    }
}

/// Fills as much of `bytes` as the file has.
fn read_at(file: &File, mut offset: u64, mut bytes: &mut [u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, bytes, offset);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, bytes, offset);
        match read {
            Ok(0) => break,
            Ok(read) => (offset, bytes) = (offset + read as u64, &mut bytes[read..]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(number: usize) -> (Key, Vec<u8>) {
        (key(["", &number.to_string()]), number.to_string().repeat(number % 7 + 1).into_bytes())
    }

    /// Which of the first `count` results a new process finds. It must never find a wrong one.
    fn found(folder: &Path, count: usize) -> Vec<usize> {
        let cache = Cache::open(folder).unwrap();
        let has = |(key, value)| cache.get(&key).inspect(|found| assert_eq!(*found, value)).is_some();
        (0..count).filter(|&number| has(result(number))).collect()
    }

    #[test]
    fn a_key_tells_where_the_first_text_ends() {
        assert_ne!(key(["ab", "c"]), key(["a", "bc"]));
    }

    /// A cache of two results, and the bytes of one of its files that hold the first.
    fn two_results(name: &str) -> (tempfile::TempDir, std::ops::Range<usize>) {
        let folder = tempfile::tempdir().unwrap();
        let mut cache = Cache::open(folder.path()).unwrap();
        cache.put(&[result(3), result(4)]).unwrap();
        let entry = cache.find(&result(3).0).unwrap().0 as usize;
        (folder, if name == "index" { entry..entry + ENTRY } else { 0..result(3).1.len() })
    }

    #[test]
    fn a_file_cut_at_any_byte_keeps_what_is_whole_and_takes_more() {
        for name in ["index", "values"] {
            let first = two_results(name).1;
            for length in first.start..=first.end {
                let (folder, _) = two_results(name);
                let file = File::options().write(true).open(folder.path().join(name)).unwrap();
                file.set_len(length as u64).unwrap();
                assert_eq!(found(folder.path(), 4), [3][..usize::from(length == first.end)]);
                Cache::open(folder.path()).unwrap().put(&[result(2), result(4), result(3)]).unwrap();
                assert_eq!(found(folder.path(), 5), [2, 3, 4]);
            }
        }
    }

    #[test]
    fn a_changed_byte_is_a_miss_until_the_result_is_put_again() {
        for name in ["index", "values"] {
            for at in two_results(name).1 {
                let (folder, _) = two_results(name);
                let mut bytes = std::fs::read(folder.path().join(name)).unwrap();
                bytes[at] ^= 0x81;
                std::fs::write(folder.path().join(name), bytes).unwrap();
                assert_eq!(found(folder.path(), 5), [4]);
                Cache::open(folder.path()).unwrap().put(&[result(3)]).unwrap();
                assert_eq!(found(folder.path(), 5), [3, 4]);
            }
        }
    }

    #[test]
    fn results_beyond_the_first_tables_are_all_found() {
        let (folder, count) = (tempfile::tempdir().unwrap(), 170_000);
        assert!(count as u64 > FIRST_TABLE_BUCKETS * (1 + GROWTH) * (BUCKET / ENTRY) as u64);
        Cache::open(folder.path()).unwrap().put(&(0..count).map(result).collect::<Vec<_>>()).unwrap();
        assert!(found(folder.path(), count + 100).into_iter().eq(0..count));
    }

    #[test]
    fn writers_that_race_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let mut cache = Cache::open(folder.path()).unwrap();
                scope.spawn(move || {
                    (writer..2000).step_by(4).for_each(|number| cache.put(&[result(number)]).unwrap())
                });
            }
        });
        assert_eq!(found(folder.path(), 2000).len(), 2000);
    }
}
