//! The cache's SQLite file.
//!
//! Each call opens the file for one transaction, so no lock outlives a call or crosses a `fork`. The journal
//! is SQLite's default: a write-ahead log would work neither in a read-only folder nor on a network drive.
//! Nothing is synced, so a killed process loses only its last batch, but a power cut may damage the file.
//! SQLite doesn't check what its pages hold, so each result has a checksum.

use std::fmt;
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, params};

use super::{Holding, Key, Kind, Shelf, Store};
use crate::hash;

const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A result's last use is noted no more often than this, so that a run of hits writes nothing.
const SECONDS_BETWEEN_USES: i64 = 3600;
const EVICTED_AT_ONCE: i64 = 16;

const SCHEMA: &str = "
    CREATE TABLE shelves (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, model TEXT NOT NULL);
    CREATE TABLE results (shelf INTEGER NOT NULL, key BLOB NOT NULL, is_paid INTEGER NOT NULL,
        used INTEGER NOT NULL, checksum INTEGER NOT NULL, value BLOB NOT NULL, UNIQUE (shelf, key));
    CREATE INDEX eviction ON results (is_paid, used);
    PRAGMA user_version = 1;";
/// The file then shrinks as results are evicted. It has to be said before the first table is made.
const SHRINK: &str = "PRAGMA auto_vacuum = FULL";

pub(super) enum Fault {
    Io(std::io::Error),
    Sqlite(rusqlite::Error),
}

impl Fault {
    /// Our statements are fixed, so one that doesn't fit the tables shows damage too.
    pub fn is_damage(&self) -> bool {
        use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, Unknown};
        let Self::Sqlite(error) = self else { return false };
        let code = error.sqlite_error_code();
        matches!(code, None | Some(DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown))
    }

    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Sqlite(error) => error.fmt(f),
        }
    }
}

pub(super) struct Database<'a>(pub &'a Store);

impl Database<'_> {
    pub fn get(&self, shelf: &Shelf, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>, Fault> {
        let (mut values, mut aged, now) = (vec![None; keys.len()], Vec::<Key>::new(), now());
        self.read(|connection| {
            let mut select = connection.prepare(
                "SELECT value, checksum, used FROM results
                 WHERE shelf = (SELECT id FROM shelves WHERE name = ?1) AND key = ?2",
            )?;
            for (key, place) in keys.iter().zip(&mut values) {
                let row: Option<(Vec<u8>, i64, i64)> = select
                    .query_row(params![shelf.name, &key[..]], |row| {
                        Ok((row.get(0)?, row.get(1)?, row.get(2)?))
                    })
                    .optional()?;
                if let Some((value, sum, used)) = row
                    && sum == checksum(shelf, key, &value)
                {
                    aged.extend((used < now - SECONDS_BETWEEN_USES).then_some(*key));
                    *place = Some(value);
                }
            }
            Ok(())
        })?;
        if !aged.is_empty() {
            // The results are good even where their use can't be noted, as in a read-only cache.
            let _ = self.write(|connection| {
                let mut note = connection.prepare(
                    "UPDATE results SET used = ?3
                     WHERE shelf = (SELECT id FROM shelves WHERE name = ?1) AND key = ?2",
                )?;
                aged.iter().try_for_each(|key| note.execute(params![shelf.name, &key[..], now]).map(drop))
            });
        }
        Ok(values)
    }

    pub fn put(&self, shelf: &Shelf, results: &[(Key, Vec<u8>)]) -> Result<(), Fault> {
        let (kind, is_paid) =
            (<&str>::from(shelf.kind), matches!(shelf.kind, Kind::Replies | Kind::Identity));
        self.write(|connection| {
            connection.execute(
                "INSERT OR IGNORE INTO shelves (name, kind, model) VALUES (?1, ?2, ?3)",
                params![shelf.name, kind, shelf.model],
            )?;
            let mut insert = connection.prepare(
                "INSERT OR REPLACE INTO results VALUES ((SELECT id FROM shelves WHERE name = ?1), ?2, ?3, ?4, ?5, ?6)",
            )?;
            for (key, value) in results {
                insert.execute(params![shelf.name, &key[..], is_paid, now(), checksum(shelf, key, value), value])?;
            }
            self.evict(connection)
        })
    }

    fn evict(&self, connection: &Connection) -> rusqlite::Result<()> {
        let number = |name| pragma(connection, name);
        let page = number("page_size")?;
        while ((number("page_count")? - number("freelist_count")?) * page) as u64 > self.0.limit {
            let evicted = connection.execute(
                "DELETE FROM results WHERE rowid IN (SELECT rowid FROM results ORDER BY is_paid, used LIMIT ?1)",
                [EVICTED_AT_ONCE],
            )?;
            if evicted == 0 {
                break;
            }
        }
        Ok(())
    }

    pub fn holdings(&self) -> Result<Vec<Holding>, Fault> {
        let mut holdings = Vec::new();
        self.read(|connection| {
            let mut select = connection.prepare(
                "SELECT kind, model, sum(items), sum(bytes) FROM shelves
                 JOIN (SELECT shelf, count(*) AS items, sum(length(value)) AS bytes FROM results NOT INDEXED GROUP BY shelf)
                 ON shelf = id WHERE kind != ?1 GROUP BY kind, model ORDER BY kind, model",
            )?;
            let rows = select.query_map([<&str>::from(Kind::Identity)], |row| {
                let count = |column: usize| row.get::<_, i64>(column).map(i64::unsigned_abs);
                Ok(Holding { kind: row.get(0)?, model: row.get(1)?, items: count(2)?, bytes: count(3)? })
            })?;
            holdings = rows.collect::<rusqlite::Result<_>>()?;
            Ok(())
        })?;
        Ok(holdings)
    }

    /// Empties the file under SQLite's lock, however damaged it is.
    pub fn reset(&self) -> Result<(), Fault> {
        let connection = self.open()?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
        Ok(connection.execute_batch(&format!("{SHRINK}; VACUUM"))?)
    }

    /// Does nothing if no result was ever put.
    fn read(&self, action: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<(), Fault> {
        if self.0.bytes() == 0 {
            return Ok(());
        }
        let mut connection = self.open()?;
        let transaction = connection.transaction()?;
        if pragma(&transaction, "user_version")? != 0 {
            action(&transaction)?;
        }
        Ok(())
    }

    fn write(&self, action: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<(), Fault> {
        if !self.0.file().exists() {
            self.create().map_err(Fault::Io)?;
        }
        let mut connection = self.open()?;
        connection.execute_batch("PRAGMA synchronous = OFF")?;
        if self.0.bytes() == 0 {
            connection.execute_batch(SHRINK)?;
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if pragma(&transaction, "user_version")? == 0 {
            transaction.execute_batch(SCHEMA)?;
        }
        action(&transaction)?;
        Ok(transaction.commit()?)
    }

    fn open(&self) -> Result<Connection, Fault> {
        // The path is made absolute because SQLite may take one that starts with `file:` for a URI.
        let file = std::path::absolute(self.0.file()).map_err(Fault::Io)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags)?;
        connection.busy_timeout(LONGEST_WAIT)?;
        Ok(connection)
    }

    /// Replies may quote the user's texts, so only the user may read the file. Its journal gets the same mode.
    fn create(&self) -> std::io::Result<()> {
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.0.root)?;
        // It is closed before it gets its name, since closing a file drops every thread's lock on it.
        let empty = tempfile::NamedTempFile::new_in(&self.0.root)?.into_temp_path();
        match empty.persist_noclobber(self.0.file()) {
            Err(refusal) if !self.0.file().exists() => Err(refusal.error),
            _ => Ok(()),
        }
    }
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    connection.query_row(&format!("PRAGMA {name}"), [], |row| row.get(0))
}

/// It covers the shelf and the key too, since a damaged index could lead to another result.
fn checksum(shelf: &Shelf, key: &Key, value: &[u8]) -> i64 {
    let digest = hash::digest(&[shelf.name.as_bytes(), key, value].concat());
    i64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}
