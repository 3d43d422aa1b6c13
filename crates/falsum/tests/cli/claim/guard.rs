//! The guard, alone and in Git's hooks.

use std::process::{Command, Output};

use super::*;

const BOAST: &str = "Classifier accuracy is confirmed";

fn guard(scratch: &Scratch, message: &str) -> Ran {
    scratch.run_with("claim guard", [message])
}

fn git(scratch: &Scratch, line: &str, last: &str) -> Output {
    let mut command = Command::new("git");
    command
        .args(["-c", "user.name=test", "-c", "user.email=test@example.org"])
        .args(line.split(' '))
        .arg(last);
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(scratch.path("")).output().unwrap()
}

fn commits(scratch: &Scratch, message: &str) -> bool {
    git(scratch, "commit --allow-empty -m", message).status.success()
}

#[test]
fn only_an_affirmation_of_an_unsupported_claim_is_refused() {
    let scratch = judged(0.7);
    guard(&scratch, BOAST).exits(11).prints("accuracy is 0.7, and had to be above 0.8");
    for message in ["Classifier accuracy is NOT confirmed", "Classifier accuracy fell", "The build works"] {
        guard(&scratch, message).exits(0);
    }
    guard(&judged(0.9), BOAST).exits(0);
}

#[test]
fn editing_or_relocking_a_failed_spec_doesnt_silence_the_guard() {
    let scratch = judged(0.7);
    edit(&scratch, SPEC, "The classifier accuracy", "Something else");
    guard(&scratch, BOAST).exits(11);
    scratch.write(SPEC, "[not: yaml");
    guard(&scratch, BOAST).exits(11);
    scratch.run("claim guard").exits(10);
    scratch.write(SPEC, ACCURACY);
    relock(&scratch, "0.8", "0.6");
    guard(&scratch, BOAST).exits(11);
    scratch.run("claim guard").exits(10).prints("FAIL");
}

#[test]
fn a_scan_stops_on_a_failure_until_it_is_retracted() {
    Scratch::new().run("claim guard").exits(0);
    let scratch = judged(0.7);
    scratch.run("claim guard").exits(10);
    scratch.run("claim guard -- true").exits(10);
    scratch.run("claim guard -- false").exits(1);
    scratch.run("ledger retract c --reason wrong").exits(0);
    scratch.run("claim guard").exits(0);
    guard(&scratch, BOAST).exits(11);
}

#[test]
fn the_guard_and_the_certificate_see_a_changed_file() {
    let scratch = Scratch::new();
    for verb in ["init c --template retrieval", "lock c", "run c", "verdict c"] {
        scratch.run(&format!("claim {verb}")).exits(0);
    }
    for file in [".falsify/c/qrels.txt", ".falsify/c/system.run"] {
        let before = scratch.read(file);
        scratch.write(file, before.split_once('\n').unwrap().1);
        scratch.run("claim guard").exits(10).prints("has changed");
        guard(&scratch, "The retriever beats the baseline: confirmed").exits(11);
        scratch.run("ledger certify c").exits(3).prints("REJECTED").prints(file);
        scratch.write(file, before).run("claim guard").exits(0);
        assert_eq!(scratch.run("ledger certify c --json").exits(0).json()["verdict"], "CERTIFIED");
    }
}

#[test]
fn deleting_a_claim_doesnt_clear_it() {
    for accuracy in [0.7, 0.9] {
        let scratch = judged(accuracy);
        std::fs::remove_dir_all(scratch.path(".falsify/c")).unwrap();
        scratch.run("claim guard").exits(10).prints("its folder is gone");
        guard(&scratch, BOAST).exits(11);
        scratch.run("ledger certify c").exits(3);
        scratch.run("ledger retract c --reason abandoned").exits(0);
        scratch.run("claim guard").exits(0);
    }
}

#[cfg(unix)]
#[test]
fn the_hooks_guard_commits_and_pushes_and_keep_the_users_own() {
    use std::os::unix::fs::PermissionsExt;

    let (scratch, hook) = (judged(0.7), ".git/hooks/commit-msg");
    scratch.run("claim hook install").is_refused(&["Git repository"]);
    assert!(
        git(&scratch, "init", ".").status.success()
            && git(&scratch, "init --bare", "remote").status.success()
    );
    let own = "#!/bin/sh\nbasename \"$0\" >> calls\n! grep -q WIP \"$1\"\n";
    std::fs::set_permissions(scratch.write(hook, own).path(hook), PermissionsExt::from_mode(0o755)).unwrap();
    scratch.run("claim hook install").exits(0);
    scratch.run("claim hook install").exits(0).prints("already installed");

    assert_eq!([BOAST, "WIP", "Tidy up"].map(|message| commits(&scratch, message)), [false, false, true]);
    assert_eq!(scratch.read("calls"), "commit-msg\n".repeat(3));
    assert!(!git(&scratch, "push ./remote", "HEAD").status.success());
    measure(&scratch, 0.9).exits(0);
    assert!(commits(&scratch, BOAST) && git(&scratch, "push ./remote", "HEAD").status.success());

    scratch.run("claim hook uninstall").exits(0);
    scratch.run("claim hook uninstall").exits(0);
    assert_eq!(scratch.read(hook), own);
    assert!(!scratch.path(".git/hooks/pre-push").exists());
}

#[cfg(unix)]
#[test]
fn a_folders_name_and_a_message_stay_text_in_a_hook() {
    let (scratch, root) = (Scratch::new(), "it's $(touch ran)");
    copy_into(&scratch, &judged(0.7).path(""));
    std::fs::create_dir(scratch.path(root)).unwrap();
    for name in [".falsify", LEDGER] {
        std::fs::rename(scratch.path(name), scratch.path(root).join(name)).unwrap();
    }
    git(&scratch, "init", ".");
    git(&scratch, "config core.hooksPath", "my hooks");
    scratch.run_with("claim hook install commit-msg --root", [root]).exits(0);
    assert_eq!([BOAST, "`touch ran` $(touch ran)"].map(|message| commits(&scratch, message)), [false, true]);
    assert!(!scratch.path("ran").exists());
}
