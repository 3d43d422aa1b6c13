//! `falsum cache`, and the cache under processes that race, are killed, or find it damaged, full or read-only.

use std::ops::Range;
use std::process::{Child, Command, Stdio};

use falsum_data::cache::{self, Cache, Key, Kind, Shelf, Store};
use falsum_models::synthetic;
use falsum_stats::Rng;

use crate::embed::{EMBED, computed, matrix};
use crate::support::{Ran, Scratch, number};

const FILE: &str = ".cache/results-1.sqlite";

fn store(scratch: &Scratch, limit: u64) -> Store {
    Store { root: scratch.path(".cache"), limit }
}

/// How many results the cache of a scratch folder holds.
pub fn items(scratch: &Scratch) -> u64 {
    store(scratch, 0).holdings().unwrap().iter().map(|holding| holding.items).sum()
}

fn shelf(store: &Store, kind: Kind) -> Cache {
    Cache::new(store.clone(), Shelf { name: format!("{kind:?}"), kind, model: "model".into() })
}

fn results(numbers: Range<usize>) -> Vec<(Key, Vec<u8>)> {
    numbers
        .map(|number| (cache::key(["", &number.to_string()]), format!("{number:05}").repeat(60).into()))
        .collect()
}

/// How many of these results are found. None may be wrong.
fn found(cache: &Cache, numbers: Range<usize>) -> usize {
    let (keys, values): (Vec<_>, Vec<_>) = results(numbers).into_iter().unzip();
    let hits = cache.get(&keys).into_iter().zip(values).filter_map(|(found, value)| Some((found?, value)));
    hits.inspect(|(found, value)| assert_eq!(found, value)).count()
}

fn sql(scratch: &Scratch) -> rusqlite::Connection {
    rusqlite::Connection::open(scratch.path(FILE)).unwrap()
}

fn assert_intact(scratch: &Scratch) {
    let check: String = sql(scratch).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(check, "ok");
}

/// Distinct texts, a tiny model, and the vectors that it gives without a cache.
fn corpus(rows: usize) -> (Scratch, Vec<f32>) {
    let (scratch, mut rng) = (crate::embed::scratch(), Rng::new(1));
    scratch.write(
        "rows.csv",
        (0..rows).fold("body\n".to_owned(), |all, _| all + &synthetic::text(60, &mut rng) + "\n"),
    );
    embed(&scratch, "--no-cache").exits(0);
    let vectors = matrix(&scratch);
    (scratch, vectors)
}

fn embed(scratch: &Scratch, flags: &str) -> Ran {
    scratch.run(&format!("{EMBED} --model tiny {flags}"))
}

fn start(scratch: &Scratch, output: &str, limit: &str) -> Child {
    let line = format!("embed rows.csv --text body --model tiny --threads 1 --json -o {output}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
    command.args(line.split(' ')).current_dir(scratch.path("")).stdout(Stdio::piped());
    command.env("FALSUM_CACHE", scratch.path(".cache")).env("FALSUM_CACHE_LIMIT", limit).spawn().unwrap()
}

/// Four processes embed the same rows, and each must give the right vectors with no word of the cache.
fn race(scratch: &Scratch, limit: &str, meanwhile: impl Fn()) {
    let names = ["a.npy", "b.npy", "c.npy", "d.npy"];
    let mut children = names.map(|name| start(scratch, name, limit));
    while children.iter_mut().any(|child| child.try_wait().unwrap().is_none()) {
        meanwhile();
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    for (child, name) in children.into_iter().zip(names) {
        let ended = child.wait_with_output().unwrap();
        let report = String::from_utf8(ended.stdout).unwrap();
        assert!(ended.status.success() && !report.contains("\"cache-"), "{report}");
        let [raced, right] = [name, "out.npy"].map(|name| std::fs::read(scratch.path(name)).unwrap());
        assert!(raced == right);
    }
    assert_intact(scratch);
}

#[test]
fn it_is_shown_and_cleared_with_the_old_folders_and_nothing_else() {
    let scratch = crate::embed::scratch();
    scratch.run("cache clear").exits(0).prints("takes 0 B, and may take 10.0 GB");
    assert!(!scratch.path(".cache").exists());
    embed(&scratch, "").exits(0);
    let old = [
        ".cache/models/v2-nli-83c796c14470f8aa5ab8c542-cpu-f32/values",
        ".cache/replies-2/0123456789abcdef0123456789abcdef/identity.json",
    ];
    let others =
        [".cache/models/v2-mine/weights", ".cache/datasets/scifact/corpus.jsonl", ".cache/notes.txt"];
    for name in old.iter().chain(&others) {
        scratch.write(name, "12345");
    }
    scratch.run("cache").exits(0).prints("embeddings tiny 2 194 B").prints("An earlier version left 10 B");
    let report = scratch.run("cache clear --json").exits(0).json();
    assert!(number(&report, "/freed_bytes") > 10.0 && report["holdings"] == serde_json::json!([]));
    assert!(!scratch.path(old[0]).exists() && !scratch.path(".cache/replies-2").exists());
    assert!(others.iter().all(|name| scratch.path(name).exists()));
    assert_eq!([computed(&embed(&scratch, "")), computed(&embed(&scratch, ""))], [2, 0]);
}

#[test]
fn a_limit_needs_a_unit_and_a_wrong_one_evicts_nothing() {
    let scratch = crate::embed::scratch();
    embed(&scratch, "").exits(0);
    let run =
        |limit, line: &str| Ran::of(scratch.command().env("FALSUM_CACHE_LIMIT", limit).args(line.split(' ')));
    for (limit, bytes) in [("500MB", 5e8), ("1.5 g", 1.5e9), ("2KiB", 2048.0), ("70000B", 7e4)] {
        assert_eq!(number(&run(limit, "cache --json").json(), "/limit_bytes"), bytes);
    }
    for limit in ["20", "-1GB", "1,5GB", "lots", "5 parsecs", "nanGB"] {
        run(limit, "cache").is_refused(&["FALSUM_CACHE_LIMIT", limit]);
    }
    let finding = run("20", &format!("{EMBED} --model tiny")).exits(0).finding("cache-unusable");
    assert!(finding.unwrap().contains("FALSUM_CACHE_LIMIT") && items(&scratch) == 2);
}

#[test]
fn the_least_recently_used_go_first_and_paid_replies_last() {
    let scratch = Scratch::new();
    let store = store(&scratch, 400_000);
    store.clear().unwrap();
    let (replies, scores) = (shelf(&store, Kind::Replies), shelf(&store, Kind::Scores));
    replies.put(&results(0..100));
    scores.put(&results(0..500));
    sql(&scratch).execute("UPDATE results SET used = used - 7200", []).unwrap();
    assert_eq!(found(&scores, 0..100), 100);
    for first in (500..1000).step_by(50) {
        scores.put(&results(first..first + 50));
        assert!(store.bytes() <= store.limit, "{}", store.bytes());
    }
    assert_eq!([found(&replies, 0..100), found(&scores, 0..100), found(&scores, 500..1000)], [100, 100, 500]);
    assert_eq!(found(&scores, 100..150), 0);
    // A lower limit shrinks the file, even one that has been cleared before.
    store.clear().unwrap();
    scores.put(&results(0..800));
    shelf(&Store { limit: 60_000, ..store.clone() }, Kind::Replies).put(&results(0..1));
    assert!(store.bytes() <= 60_000 && found(&replies, 0..1) == 1 && scores.finding().is_none());
}

#[test]
fn no_damage_gives_a_wrong_result() {
    let (scratch, mut rng) = (Scratch::new(), Rng::new(7));
    let store = store(&scratch, u64::MAX);
    shelf(&store, Kind::Replies).put(&results(40..80));
    shelf(&store, Kind::Scores).put(&results(0..40));
    let (whole, mut mended) = (std::fs::read(store.file()).unwrap(), 0);
    for case in 0..600 {
        let (mut bytes, at) = (whole.clone(), rng.below(whole.len()));
        match case % 4 {
            0 => bytes.truncate(at),
            1 => bytes[at..whole.len().min(at + 512)].fill(0),
            2 => bytes[case / 4] ^= 0x81,
            _ => (0..20).for_each(|_| bytes[rng.below(whole.len())] ^= 1 << rng.below(8)),
        }
        scratch.write(FILE, bytes);
        let cache = shelf(&store, Kind::Scores);
        assert!(found(&cache, 0..80) <= 40);
        // Damage that only the reading shows costs what was put before it, so this is done twice.
        let hits = [(); 2].map(|()| {
            cache.put(&results(0..40));
            found(&cache, 0..40)
        });
        mended += usize::from(hits[1] == 40);
    }
    // SQLite notices no index that is merely out of order, so a few keys may go on missing.
    assert!(mended >= 590, "{mended}");
}

#[test]
fn a_file_that_is_no_database_is_started_afresh() {
    let (scratch, vectors) = corpus(20);
    scratch.write(FILE, "not a database".repeat(500));
    assert!(scratch.run("cache --json").exits(0).finding("cache-unusable").is_some());
    assert!(embed(&scratch, "").exits(0).finding("cache-damaged").is_some());
    assert!(computed(&embed(&scratch, "")) == 0 && matrix(&scratch) == vectors);
    scratch.write(FILE, "not a database".repeat(500));
    assert!(scratch.run("cache clear --json").exits(0).finding("cache-unusable").is_none());
}

#[test]
fn a_read_only_cache_still_gives_what_it_has() {
    let (scratch, vectors) = corpus(20);
    let rows = scratch.read("rows.csv");
    embed(scratch.write("rows.csv", rows.split_inclusive('\n').take(16).collect::<String>()), "").exits(0);
    sql(&scratch).execute("UPDATE results SET used = 0", []).unwrap();
    // Permissions don't bind root, but SQLite writes to no file whose header has a later "write version".
    let mut bytes = std::fs::read(scratch.path(FILE)).unwrap();
    bytes[18] = 3;
    let ran = embed(scratch.write(FILE, &bytes).write("rows.csv", rows), "");
    assert!(computed(&ran) == 5 && ran.finding("cache-unusable").unwrap().contains("readonly"));
    assert!(matrix(&scratch) == vectors && std::fs::read(scratch.path(FILE)).unwrap() == bytes);
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_only_a_warning() {
    let (scratch, vectors) = corpus(1000);
    // No file may pass 120 KiB, which has room for the vectors but not for their cache.
    let script = format!("trap '' XFSZ; ulimit -f 120; exec \"$0\" {EMBED} --model tiny");
    let mut shell = assert_cmd::Command::new("bash");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_falsum")]).current_dir(scratch.path(""));
    let ran = Ran::of(shell.env("FALSUM_CACHE", scratch.path(".cache")));
    assert!(ran.exits(0).finding("cache-unusable").is_some() && matrix(&scratch) == vectors);
    assert_intact(&scratch);
    assert!(computed(&embed(&scratch, "")) < 1000 && matrix(&scratch) == vectors);
}

#[cfg(unix)]
#[test]
fn only_its_owner_may_read_it() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = crate::embed::scratch();
    embed(&scratch, "").exits(0);
    let modes =
        [".cache", FILE].map(|name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
}

#[test]
fn processes_that_race_lose_nothing() {
    let (scratch, _) = corpus(1000);
    race(&scratch, "1GB", || ());
    assert_eq!((items(&scratch), computed(&embed(&scratch, ""))), (1000, 0));
}

#[test]
fn evicting_and_clearing_disturb_no_other_process() {
    let (scratch, _) = corpus(1000);
    race(&scratch, "60kB", || store(&scratch, 0).clear().unwrap());
    assert!(store(&scratch, 0).bytes() <= 60_000);
}

#[test]
fn processes_that_are_killed_while_they_write_leave_it_whole() {
    let (scratch, vectors) = corpus(2000);
    let (journal, mut torn, mut kept) = (scratch.path(&format!("{FILE}-journal")), 0, 0);
    for _ in 0..50 {
        let mut child = start(&scratch, "killed.npy", "1GB");
        while !journal.exists() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        torn += usize::from(journal.exists());
        // This rolls back what was torn, and leaves no journal.
        shelf(&store(&scratch, u64::MAX), Kind::Identity).put(&results(torn..torn + 1));
        let before = std::mem::replace(&mut kept, items(&scratch));
        assert!(before <= kept);
        assert_intact(&scratch);
        if torn == 5 {
            break;
        } else if kept == 2000 {
            store(&scratch, 0).clear().unwrap();
            kept = 0;
        }
    }
    let ran = embed(&scratch, "");
    assert!(torn > 0 && computed(&ran) as u64 == 2000 - kept && ran.finding("cache-damaged").is_none());
    assert!(matrix(&scratch) == vectors);
}
