//! Finding keys and passwords, and striking them from text that is shown or kept.

use std::sync::LazyLock;

use regex::{Captures, Regex, bytes};

/// What stands in a secret's place.
pub const STRUCK: &str = "[key]";
/// A shorter value is a stand-in such as `EMPTY`, and striking it everywhere would only mangle the text.
const SHORTEST: usize = 8;
/// A value this long is taken for a key even if it has no digit.
const LONGEST_WORD: usize = 20;
/// How the names of keys end.
const NAMES: [&str; 6] = ["key", "token", "secret", "password", "passwd", "authorization"];

/// Keys that their makers give a prefix: OpenAI and Anthropic, Hugging Face, Groq, xAI, Google and GitHub.
/// The long run of letters and digits tells one from a name such as `hf_model_of_the_second_try`.
const PREFIXED: &str = r"(?-u:\b(?:sk-|hf_|gsk_|xai-|AIza|ghp_|github_pat_)[\w-]*[A-Za-z0-9]{16}[\w-]*)";
/// A name and its value: as a flag, an assignment, a header, a field of JSON or a URL's parameter.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let name = format!(r"[\w-]*(?:{})", NAMES.join("|"));
    pattern(&format!(
        r#"(?i)(?<before>(?:--?(?<flag>{name})\s+|(?<name>{name})["']?\s*[=:]\s*)["']?(?:(?:bearer|basic|token)\s+)?)(?<value>[^\s"'&;]+)"#
    ))
});
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<before>://[^\s/:@]*:)[^\s/@$][^\s/@]*@"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Values that must not be shown. It has no `Debug`, so that they can't be printed by accident.
#[derive(Clone)]
pub struct Secrets(Vec<bytes::Regex>);

impl Secrets {
    /// These values, and any key with a well-known prefix.
    pub fn new<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> Self {
        let mut values: Vec<_> =
            values.into_iter().filter(|value| value.as_ref().len() >= SHORTEST).collect();
        // One may be part of another.
        values.sort_by_key(|value| std::cmp::Reverse(value.as_ref().len()));
        let spelt = |value: &S| {
            let spellings: String = value.as_ref().chars().map(spellings).collect();
            bytes::Regex::new(&spellings).or_else(|_| bytes::Regex::new(&regex::escape(value.as_ref()))).ok()
        };
        Self(values.iter().filter_map(spelt).chain(bytes::Regex::new(PREFIXED)).collect())
    }

    /// The values of the variables that are named like keys.
    pub fn of_environment() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self::new(variables.filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value))
    }

    /// The text without them, however it spells them.
    pub fn strike(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.strike_bytes(text.as_bytes())).into_owned()
    }

    /// The same, for what a program printed.
    pub fn strike_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let strike = |bytes: Vec<u8>, secret: &bytes::Regex| {
            secret.replace_all(&bytes, STRUCK.as_bytes()).into_owned()
        };
        self.0.iter().fold(bytes.to_vec(), strike)
    }

    /// The same, and also without whatever the text itself names as a key, as `--api-key X` does.
    pub fn strike_named(&self, text: &str) -> String {
        let text = self.strike(text);
        let text = NAMED.replace_all(&text, |found: &Captures| {
            let name = found.name("flag").or(found.name("name")).map_or("", |name| name.as_str());
            match is_secret(name, &found["value"]) {
                true => format!("{}{STRUCK}", &found["before"]),
                false => found[0].to_owned(),
            }
        });
        URL_PASSWORD.replace_all(&text, format!("${{before}}{STRUCK}@")).into_owned()
    }

    /// A program's arguments without them. A flag's value may be the next word.
    pub fn strike_arguments(&self, words: &[String]) -> Vec<String> {
        let before = std::iter::once("").chain(words.iter().map(String::as_str));
        let struck = |(before, word): (&str, &String)| {
            let is_a_value = before.starts_with('-') && !before.contains('=') && is_secret(before, word);
            if is_a_value { STRUCK.to_owned() } else { self.strike_named(word) }
        };
        before.zip(words).map(struck).collect()
    }
}

/// `key` and `token` alone also name columns and parts of text, so their value has to look like a key.
fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    let ends_with = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    let is_certain =
        ends_with(&["secret", "password", "passwd", "authorization", "apikey", "secretkey", "accesskey"])
            || ends_with(&["apitoken", "accesstoken", "authtoken", "hftoken"]);
    let looks_like_a_key = value.len() >= LONGEST_WORD
        || value.len() >= SHORTEST && value.contains(|c: char| c.is_ascii_digit());
    // A variable's name, a command that prints the key, or the next flag.
    let is_a_reference = value.is_empty() || value.starts_with(['$', '`']) || value.starts_with("--");
    !is_a_reference && (is_certain || names_a_key(&name) && looks_like_a_key)
}

/// Whether a flag, a variable or a parameter of this name may hold a key.
pub fn names_a_key(name: &str) -> bool {
    NAMES.iter().any(|word| name.to_lowercase().ends_with(word))
}

/// A pattern for one character: as it is, or escaped as JSON, a URL or HTML would.
fn spellings(character: char) -> String {
    let (plain, code) = (regex::escape(&character.to_string()), u32::from(character));
    let percent: String = character.to_string().bytes().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
    format!(r"(?:\\*{plain}|(?i-u:{percent}|\\+u{code:04x}|&#x0*{code:x};|&#0*{code};))")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_struck_in_every_spelling() {
        let secrets = Secrets::new(["ab/cd+ef=12"]);
        for echo in [
            "ab/cd+ef=12",
            r"ab\/cd+ef=12",
            "ab%2Fcd%2bef%3D12",
            "ab%252Fcd%252Bef%253D12",
            r"ab/cd\u002Bef\u003d12",
            "ab&#x2F;cd&#43;ef=12",
        ] {
            assert_eq!(secrets.strike(&format!("got {echo}!")), "got [key]!");
        }
    }

    #[test]
    fn a_command_keeps_all_but_its_keys() {
        let struck = |line: &str| Secrets::new([""; 0]).strike_named(line);
        for (line, expected) in [
            ("run --api-key x --n 5", "run --api-key [key] --n 5"),
            ("MY_TOKEN=abcd1234 run", "MY_TOKEN=[key] run"),
            ("curl -H 'Authorization: Bearer abc' u", "curl -H 'Authorization: Bearer [key]' u"),
            ("get https://me:pw@a.test/?key=abcd1234&n=1", "get https://me:[key]@a.test/?key=[key]&n=1"),
        ] {
            assert_eq!(struck(line), expected);
        }
        for line in ["run --max-tokens 12345678 --sort-key question_id", "run --api-key \"$KEY\""] {
            assert_eq!(struck(line), line);
        }
    }
}
