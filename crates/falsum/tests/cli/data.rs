//! `falsum data`. Every command here is pointed at a mirror on loopback, never at a real address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::{Ran, Scratch};

const SET: &str = "trec-score-matrices";
const FILES: [&str; 2] = ["adhoc8_ap.csv", "web2010_ndcg20.csv"];

/// Gives each of `replies` to one request, and then refuses connections.
fn mirror(replies: Vec<Vec<u8>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for reply in replies {
            let (mut stream, _) = listener.accept().unwrap();
            let request: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            assert!(request[0].starts_with(&format!("GET /{SET}/")));
            stream.write_all(&reply).unwrap();
        }
    });
    address
}

fn reply(status: &str, body: &[u8]) -> Vec<u8> {
    [
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())
            .as_bytes(),
        body,
    ]
    .concat()
}

fn true_replies() -> Option<Vec<Vec<u8>>> {
    let folder = falsum_testkit::data(SET)?;
    Some(FILES.iter().map(|file| reply("200 OK", &std::fs::read(folder.join(file)).unwrap())).collect())
}

fn data(scratch: &Scratch, line: &str, replies: Vec<Vec<u8>>) -> Ran {
    let mut command = scratch.command();
    command.env("FALSUM_DATA", scratch.path("own")).env("FALSUM_DATA_MIRROR", mirror(replies));
    Ran::of(command.arg("data").args(line.split(' ')))
}

fn get(scratch: &Scratch, replies: Vec<Vec<u8>>) -> Ran {
    data(scratch, &format!("get {SET} --json"), replies)
}

fn status(ran: &Ran) -> String {
    ran.exits(0).json()["datasets"][0]["status"].as_str().unwrap().to_owned()
}

#[test]
fn the_list_gives_each_set_its_licence_and_hashes() {
    let scratch = Scratch::new();
    let report = data(&scratch, "list --json", vec![]).exits(0).json();
    let snli = report["datasets"].as_array().unwrap().iter().find(|set| set["name"] == "snli").unwrap();
    assert_eq!((&snli["licence"], &snli["status"]), (&"CC BY-SA 4.0".into(), &"absent".into()));
    assert_eq!(snli["files"][1]["sha256"].as_str().unwrap().len(), 64);
    data(&scratch, "list", vec![]).prints("Bowman et al. 2015");
}

#[test]
fn a_set_is_downloaded_once_and_again_if_the_cache_is_damaged() {
    let Some(replies) = true_replies() else { return };
    let scratch = Scratch::new();
    assert_eq!(status(&get(&scratch, replies.clone())), "downloaded");
    assert_eq!(status(&get(&scratch, vec![])), "cached");
    let cached = format!(".cache/datasets/{SET}/{}", FILES[0]);
    assert_eq!(status(&get(scratch.write(&cached, "edited"), replies)), "downloaded");
    assert!(scratch.read(&cached).starts_with("run1,run2"));
}

#[test]
fn a_wrong_hash_is_refused() {
    let scratch = Scratch::new();
    let ran = get(&scratch, vec![reply("200 OK", b"<html>Please sign in</html>")]);
    assert!(ran.exits(3).stderr.contains("SHA-256") && !scratch.path(".cache").exists());
}

#[test]
fn a_cut_download_leaves_nothing_in_the_cache() {
    let Some(mut replies) = true_replies() else { return };
    replies[1].truncate(1000);
    let scratch = Scratch::new();
    let ran = get(&scratch, replies);
    assert!(ran.exits(2).stderr.contains("cut short") && !scratch.path(".cache").exists());
}

#[test]
fn a_missing_file_is_blocked() {
    let ran = get(&Scratch::new(), vec![reply("404 Not Found", b"")]);
    assert!(ran.exits(2).finding("blocked").unwrap().contains("404"));
}

#[test]
fn the_users_own_folder_comes_first_and_is_checked() {
    let Some(folder) = falsum_testkit::data(SET) else { return };
    let scratch = Scratch::new();
    for file in FILES {
        scratch.write(&format!("own/{SET}/{file}"), std::fs::read(folder.join(file)).unwrap());
    }
    assert_eq!(status(&get(&scratch, vec![])), "local");
    let ran = get(scratch.write(&format!("own/{SET}/{}", FILES[1]), "edited"), vec![]);
    assert!(ran.exits(3).stderr.contains(FILES[1]));
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    data(&Scratch::new(), "get scifcat", vec![]).is_refused(&["Did you mean `scifact`"]);
}

#[test]
fn a_copy_has_the_catalogues_names_and_replaces_nothing() {
    let (Some(_), Some(_)) = (falsum_testkit::data("begin-wow"), falsum_testkit::data(SET)) else { return };
    let scratch = Scratch::new();
    let get = |line: &str| {
        let mut command = scratch.command();
        Ran::of(command.env("FALSUM_DATA_MIRROR", mirror(vec![])).args(["data", "get"]).args(line.split(' ')))
    };
    for _ in 0..2 {
        assert_eq!(get("begin-wow -o here --json").exits(0).json()["datasets"][0]["folder"], "here");
        assert!(scratch.read("here/begin_test_wow.tsv").starts_with("model_name\t"));
    }
    get(&format!("begin-wow,{SET} -o both")).exits(0);
    assert!(scratch.path("both").join(SET).join(FILES[0]).is_file());
    scratch.write("mine/begin_test_wow.tsv", "my labels");
    get("begin-wow -o mine").is_refused(&["begin_test_wow.tsv", "another folder"]);
    assert_eq!(scratch.read("mine/begin_test_wow.tsv"), "my labels");
    assert!(!scratch.path("mine/begin_dev_wow.tsv").exists());
}
