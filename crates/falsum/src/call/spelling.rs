//! A message names a parameter by its flag. Here each other front end spells it in its own way.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces each flag that `spell` knows, by its name in snake_case. `--require better` becomes
/// `require=better` where the spelling ends in `=`. Other quoted text is the user's, and stays.
pub fn respell(text: &str, spell: impl Fn(&str) -> Option<String>) -> String {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"`(--?[a-z][\w-]*)(?: ([^`]*))?`|`[^`]*`|(^|[^\w`-])(--?[a-z][\w-]*)")
            .expect("a fixed pattern")
    });
    let respelt = |found: &Captures| {
        let flag = found.get(1).or(found.get(4))?.as_str();
        let name = spell(&if flag == "-o" {
            "output".into()
        } else {
            flag.trim_start_matches('-').replace('-', "_")
        })?;
        let [value, before] = [2, 3].map(|group| found.get(group).map_or("", |part| part.as_str()));
        let gap = if value.is_empty() || name.ends_with('=') { "" } else { ": " };
        Some(format!("{before}`{name}{gap}{value}`"))
    };
    FLAG.replace_all(text, |found: &Captures| respelt(found).unwrap_or_else(|| found[0].into())).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_flags_are_respelt() {
        let spell = |name: &str| ["stop_label", "output"].contains(&name).then(|| format!("{name}="));
        let text = "Give --stop-label or `--stop-label bad`, and -o; not --other, a--stop-label or `a --stop-label`.";
        let python = "Give `stop_label=` or `stop_label=bad`, and `output=`; not --other, a--stop-label or `a --stop-label`.";
        assert_eq!(super::respell(text, spell), python);
    }
}
