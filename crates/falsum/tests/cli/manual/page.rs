//! The parts of a Markdown page that can be checked.

use std::path::{Path, PathBuf};

use crate::support::repository;

pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// Everything outside the fenced blocks.
    prose: String,
}

/// A fenced block.
pub struct Block {
    /// What follows the opening fence, such as `sh` or `csv title="golden.csv"`.
    pub info: String,
    pub text: String,
}

/// A command in a block, and what the page says of it.
pub struct Shown {
    pub line: String,
    pub output: String,
}

impl Page {
    /// The pages at the top of the repository, and all under `docs`.
    pub fn all() -> Vec<Self> {
        let top = std::fs::read_dir(repository()).unwrap().map(|entry| entry.unwrap().path());
        let docs = falsum_data::folder::files(&repository().join("docs"), |_| true).unwrap();
        let paths = top.chain(docs.into_iter().map(|(_, path)| path));
        paths
            .filter(|path| path.extension().is_some_and(|end| end == "md"))
            .map(|path| Self::read(&path))
            .collect()
    }

    pub fn read(path: &Path) -> Self {
        let text = format!("\n{}", std::fs::read_to_string(path).unwrap());
        let (mut prose, mut blocks) = (String::new(), Vec::new());
        for (index, part) in text.split("\n```").enumerate() {
            match part.split_once('\n') {
                Some((info, text)) if index % 2 == 1 => {
                    blocks.push(Block { info: info.into(), text: text.into() })
                }
                _ => prose += part,
            }
        }
        Self { path: path.into(), blocks, prose }
    }

    pub fn name(&self) -> String {
        self.path.strip_prefix(repository()).unwrap().display().to_string()
    }

    /// The text between backticks.
    pub fn spans(&self) -> impl Iterator<Item = &str> {
        self.prose.split('`').skip(1).step_by(2)
    }

    /// The targets of the links that stay in the repository.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        let outside_spans = self.prose.split('`').step_by(2);
        let targets =
            outside_spans.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        targets.filter(|target| !target.contains("://"))
    }

    /// Whether a heading has this anchor, as GitHub makes them.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        let slug = |heading: &str| -> String {
            let kept = heading.trim().chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
            kept.collect::<String>().to_lowercase().replace(' ', "-")
        };
        self.prose.lines().any(|line| line.starts_with('#') && slug(line.trim_start_matches('#')) == anchor)
    }
}

impl Block {
    /// The file that the reader is told to save this as.
    pub fn file_name(&self) -> Option<&str> {
        self.info.split_once("title=").map(|(_, name)| name.trim_matches('"'))
    }

    /// A session's commands follow `$ `, and its other lines are their output. In a script, all are commands.
    pub fn commands(&self) -> Vec<Shown> {
        let mut commands: Vec<Shown> = Vec::new();
        for line in self.text.replace(" \\\n", " ").lines() {
            match (self.info.as_str(), line.strip_prefix("$ ")) {
                (_, Some(line)) => commands.push(Shown { line: line.into(), output: String::new() }),
                ("console", None) => {
                    commands.last_mut().expect("a session starts with `$ `").output += &format!("{line}\n")
                }
                ("" | "sh" | "bash", None) => {
                    commands.push(Shown { line: line.into(), output: String::new() })
                }
                _ => {}
            }
        }
        commands
    }
}

impl Shown {
    /// 0, unless a comment says `# exits N`.
    pub fn exit_code(&self) -> i32 {
        let digits = self
            .line
            .split_once("# exits ")
            .map(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next());
        digits.flatten().map_or(0, |digits| digits.parse().unwrap())
    }

    /// Whether the page shows this output, or none. Spacing is free.
    pub fn agrees_with(&self, printed: &str) -> bool {
        let [shown, printed] =
            [&self.output, printed].map(|text| text.split_whitespace().collect::<Vec<_>>());
        shown.is_empty() || fits(&shown, &printed)
    }
}

/// `…` stands for any words, or for the rest of one.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.is_empty(),
        (["…", rest @ ..], _) => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        ([word, rest @ ..], [other, others @ ..]) => is_same_word(word, other) && fits(rest, others),
        _ => false,
    }
}

/// A model's figure may round the other way on another processor, so a fourth decimal may be off by one.
fn is_same_word(shown: &str, printed: &str) -> bool {
    let figure = |word: &str| {
        let digits = word.trim_matches(['[', ']', ',']);
        digits.split_once('.').filter(|(_, decimals)| decimals.len() == 4).and(digits.parse::<f64>().ok())
    };
    shown == printed
        || shown.strip_suffix('…').is_some_and(|start| printed.starts_with(start))
        || figure(shown).zip(figure(printed)).is_some_and(|(a, b)| (a - b).abs() < 1.5e-4)
}

#[test]
fn output_differs_only_where_the_page_says_so() {
    let shown = Shown { line: String::new(), output: "PASS 0.4795\n…\nrun 2026… ends\n".into() };
    assert!(shown.agrees_with("PASS  0.4796 and more\nrun 20261225 ends"));
    for other in ["FAIL 0.4795 run 2026 ends", "PASS 0.4797 run 2026 ends", "PASS 0.4795 run 2026 ends late"]
    {
        assert!(!shown.agrees_with(other), "{other}");
    }
}
