//! The README and the manual: their commands run, and print what they show, and their links lead somewhere.
//!
//! A page's `console` blocks are one session, in a folder that starts empty. Each `sh` block runs in a new
//! folder of [`examples`]. A block with a `title` is a file that the reader saves.

mod examples;
mod page;

use std::collections::BTreeSet;
use std::path::Path;

use assert_cmd::Command;

use crate::support::{Ran, Scratch, repository};
use page::{Page, Shown};

const WALK_THROUGHS: &str = "docs/walk-throughs";
/// These pages go on from the first walk-through, with its files.
const SEQUELS: [&str; 3] = ["docs/sample.md", "docs/estimate.md", "docs/answers.md"];
/// A command with one of these words needs a server, a card, another model or the checkout, or is a pattern.
const ONLY_PARSED: [&str; 12] = [
    "llm",
    "red",
    "--llm-url",
    "--llm-api",
    "--model",
    "cuda",
    "mcp",
    "serve",
    "study",
    "report",
    "…",
    "FILE",
];

/// Runs pages' commands, and keeps what went wrong.
struct Reader {
    cache: Scratch,
    faults: Vec<String>,
    ran: usize,
}

impl Reader {
    fn follow(pages: impl IntoIterator<Item = Page>) -> usize {
        let mut reader = Self { cache: Scratch::new(), faults: Vec::new(), ran: 0 };
        pages.into_iter().for_each(|page| reader.read(&page));
        assert!(reader.faults.is_empty(), "{}", reader.faults.join("\n\n"));
        reader.ran
    }

    fn read(&mut self, page: &Page) {
        let (session, mut is_skipped) = (Scratch::new(), false);
        for block in &page.blocks {
            let commands = block.commands();
            if let Some(name) = block.file_name() {
                session.write(name, format!("{}\n", block.text));
            } else if block.info == "console" {
                is_skipped = is_skipped || !commands.iter().all(|shown| self.run(page, shown, &session));
            } else if commands.iter().any(|shown| shown.line.starts_with("falsum ")) {
                let folder = examples::folder();
                let is_ours =
                    |shown: &&Shown| shown.line.starts_with("falsum ") || shown.line.starts_with("echo ");
                commands.iter().filter(is_ours).all(|shown| self.run(page, shown, &folder));
            }
        }
    }

    /// False if it lacked its data or its model, and the test has been marked as skipped.
    fn run(&mut self, page: &Page, shown: &Shown, folder: &Scratch) -> bool {
        let line = &shown.line;
        let words: Vec<_> = line.split(" #").next().unwrap_or(line).split([' ', ',', '=']).collect();
        let needs_more = line.contains("judge run") || ONLY_PARSED.iter().any(|word| words.contains(word));
        // This one study needs nothing.
        if needs_more && line != "falsum study lattice" {
            self.faults.extend(refusal(line, false).map(|refusal| format!("{}: {refusal}", page.name())));
            return true;
        }
        // Nothing is downloaded for a test but the default models.
        let mut sets = falsum_data::catalogue::all().iter().filter(|set| words.contains(&set.name.as_str()));
        if sets.any(|set| falsum_testkit::data(&set.name).is_none()) {
            return false;
        }
        let mut command = shell(line);
        let ran = Ran::of(command.current_dir(folder.path("")).env("FALSUM_CACHE", self.cache.path("")));
        if ran.was_blocked() {
            return false;
        }
        self.ran += 1;
        let printed = format!("{}{}", ran.stdout, ran.stderr);
        if ran.code != shown.exit_code() || !shown.agrees_with(&printed) {
            self.faults.push(format!("{}: `{line}` exits {}, and prints:\n{printed}", page.name(), ran.code));
        }
        true
    }
}

/// A shell in which `falsum` is the binary under test, and no LLM server is named.
fn shell(script: &str) -> Command {
    let binary = Path::new(env!("CARGO_BIN_EXE_falsum")).parent().unwrap();
    let mut command = Command::new("bash");
    command.args(["-c", &format!("PATH=$0:$PATH; {script}")]).arg(binary).env_remove("OLLAMA_HOST");
    command
}

/// What the parser has against a command. `--help` ends the parse, after the words before it have been checked.
fn refusal(line: &str, may_lack_values: bool) -> Option<String> {
    let end =
        [" #", " -- ", " >", " |"].iter().filter_map(|sign| line.find(sign)).min().unwrap_or(line.len());
    let ran = Ran::of(&mut shell(&format!("set -f; {} --help", &line[..end])));
    let is_accepted = ran.code == 0 || (may_lack_values && ran.stderr.contains("a value is required"));
    (!is_accepted).then(|| format!("`{line}` is refused: {}", ran.stderr))
}

fn walk_through(name: &str, data_set: &str) {
    let Some(_) = falsum_testkit::data(data_set) else { return };
    let ran = Reader::follow([Page::read(&repository().join(WALK_THROUGHS).join(name))]);
    assert!(ran > 0);
}

#[test]
fn the_walk_through_of_answers_and_its_sequels_print_what_they_show() {
    let Some(_) = falsum_testkit::data("ragtruth") else { return };
    let mut page = Page::read(&repository().join(WALK_THROUGHS).join("answers.md"));
    page.blocks.extend(SEQUELS.iter().flat_map(|name| Page::read(&repository().join(name)).blocks));
    assert!(Reader::follow([page]) > 10);
}

#[test]
fn the_walk_through_of_retrievers_prints_what_it_shows() {
    walk_through("retriever.md", "trec-dl19");
}

#[test]
fn the_walk_through_of_critics_prints_what_it_shows() {
    walk_through("critics.md", "begin-wow");
}

#[test]
fn the_walk_through_of_claims_prints_what_it_shows() {
    walk_through("claim.md", "trec-dl19");
}

#[test]
fn the_commands_of_every_other_page_run_or_parse() {
    let is_other = |page: &Page| !page.name().starts_with(WALK_THROUGHS) && !SEQUELS.contains(&&*page.name());
    let ran = Reader::follow(Page::all().into_iter().filter(is_other));
    assert!(ran > 40, "only {ran} commands ran");
}

#[test]
fn the_commands_and_make_targets_that_are_mentioned_exist() {
    let targets = Ran::of(Command::new("make").arg("help").current_dir(repository())).stdout;
    let targets: Vec<_> = targets.lines().filter_map(|line| line.split_whitespace().next()).collect();
    let mut mentions = BTreeSet::new();
    for page in Page::all() {
        let scripts = page.blocks.iter().flat_map(|block| block.commands()).map(|shown| shown.line);
        let makes = scripts.filter(|line| line.starts_with("make "));
        for text in page.spans().map(str::to_owned).chain(makes) {
            // A mention ends where its placeholders begin.
            let is_literal = |word: &&str| {
                word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.,/".contains(c))
            };
            mentions.insert(text.split_whitespace().take_while(is_literal).collect::<Vec<_>>().join(" "));
        }
    }
    let fault = |mention: &String| match mention.split_once(' ') {
        Some(("falsum", _)) => refusal(mention, true),
        Some(("make", names)) => names
            .split(' ')
            .find(|name| !targets.contains(name))
            .map(|name| format!("there is no `make {name}`")),
        _ => None,
    };
    let faults: Vec<_> = mentions.iter().filter_map(fault).collect();
    assert!(mentions.contains("make demo") && faults.is_empty(), "{faults:#?}");
    assert!(
        refusal("falsum gate --rule strict", true).is_some() && refusal("falsum gate --taus", true).is_some()
    );
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let (pages, mut faults, mut from_readme) = (Page::all(), Vec::new(), BTreeSet::new());
    for page in &pages {
        for link in page.links() {
            let (file, anchor) =
                link.split_once('#').map_or((link, None), |(file, anchor)| (file, Some(anchor)));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists() || anchor.is_some_and(|anchor| !Page::read(&path).has_anchor(anchor)) {
                faults.push(format!("{}: {link} leads nowhere", page.name()));
            }
            from_readme.extend((page.name() == "README.md").then(|| file.to_owned()));
        }
    }
    let unlisted =
        pages.iter().map(Page::name).filter(|name| name.starts_with("docs") && !from_readme.contains(name));
    faults.extend(unlisted.map(|name| format!("the README doesn't link to {name}")));
    assert!(from_readme.len() > 20 && faults.is_empty(), "{faults:#?}");
}
