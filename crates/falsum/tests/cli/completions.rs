use std::process::Command;

use crate::support::Scratch;

/// What bash offers for the last of `words`.
fn offers(scratch: &Scratch, words: &[&str]) -> Vec<String> {
    let script = r#"source falsum.bash
        COMP_WORDS=(falsum "$@") COMP_CWORD=$#
        handler=$(complete -p falsum | sed 's/.*-F \([^ ]*\).*/\1/')
        "$handler" falsum "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    let output =
        bash.args(["-c", script, "bash"]).args(words).current_dir(scratch.path("")).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
}

#[test]
fn bash_completes_commands_flags_choices_and_files() {
    let scratch = Scratch::new();
    scratch.write("falsum.bash", &scratch.run("completions bash").exits(0).stdout).write("labels.txt", "");
    assert_eq!(offers(&scratch, &["ga"]), ["gate"]);
    assert_eq!(offers(&scratch, &["ledger", "re"]), ["register", "retract", "repair"]);
    assert_eq!(offers(&scratch, &["gate", "--poo"]), ["--pool", "--pool-size"]);
    assert_eq!(offers(&scratch, &["gate", "--rule", ""]), ["full", "published"]);
    assert_eq!(offers(&scratch, &["gate", "--pool", "lab"]), ["labels.txt"]);
}

#[test]
fn every_shell_has_a_script() {
    let scratch = Scratch::new();
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        assert!(
            scratch.run(&format!("completions {shell}")).exits(0).stdout.contains("pool-size"),
            "{shell}"
        );
    }
    scratch.run("completions csh").is_refused(&["bash"]);
}
