//! An argument's file, whose form `docs/evidence.md` describes.

use std::collections::HashMap;

use falsum_claims::yaml::{Node, Value};
use falsum_evidence::argument::{Argument, PremiseId, Support};
use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, EvidenceClass, Finding, Result};

const FORMAT: i128 = 1;
/// Premises that name each other can nest deeper than the file does.
const DEEPEST: usize = 200;
const TOP_KEYS: [&str; 6] = ["format", "claim", "claimed", "all_of", "any_of", "premises"];
const PREMISE_KEYS: [&str; 5] = ["premise", "class", "all_of", "any_of", "critical"];

/// An argument and what it claims.
pub(super) struct Case {
    pub claimed: EvidenceClass,
    pub argument: Argument,
    pub conclusion: PremiseId,
}

pub(super) fn read(document: &Node, findings: &mut Vec<Finding>) -> Result<Case> {
    if let Some(format) = document.get("format").filter(|format| !matches!(format.value, Value::Int(FORMAT)))
    {
        let remedy = format!("This Falsum reads `format: {FORMAT}`. Upgrade it for a later one.");
        return Err(error(format, format!("the argument has format {}", format.to_json()), remedy));
    }
    check_keys(document, &TOP_KEYS)?;
    let unclaimed =
        || error(document, "nothing is claimed", "Add the class that you claim, as `claimed: SOURCE`.");
    let claimed = class(document.get("claimed").ok_or_else(unclaimed)?)?;

    let named = match document.get("premises") {
        Some(premises) => premises.entries().ok_or_else(|| {
            error(
                premises,
                "`premises` is not a mapping of names",
                "List the claim's premises under `all_of` or `any_of`.",
            )
        })?,
        None => &[],
    };
    let mut reader = Reader {
        argument: Argument::default(),
        named: named.iter().map(|(name, premise)| (words(name), premise)).collect(),
        built: HashMap::new(),
        trail: Vec::new(),
        findings,
    };
    let conclusion =
        reader.supported(document, document.get("claim").map_or("the claim".into(), words), 0)?;
    let unused: Vec<_> = named.iter().filter(|(name, _)| !reader.built.contains_key(&words(name))).collect();
    for (name, _) in &unused {
        reader.premise(name, 0)?;
    }
    if !unused.is_empty() {
        let names = listed(unused.iter().map(|(name, _)| words(name)));
        let message = format!("The claim doesn't rest on {names}. If it should, add them to an `all_of`.");
        reader.findings.push(Finding::warn(Code::UnusedPremises, message));
    }
    Ok(Case { claimed, argument: reader.argument, conclusion })
}

struct Reader<'a> {
    argument: Argument,
    named: HashMap<String, &'a Node>,
    built: HashMap<String, Option<PremiseId>>,
    /// The named premises that are being read, outermost first.
    trail: Vec<String>,
    findings: &'a mut Vec<Finding>,
}

impl Reader<'_> {
    /// A premise written out or named, or `None` if it isn't critical.
    fn premise(&mut self, node: &Node, depth: usize) -> Result<Option<PremiseId>> {
        if depth > DEEPEST {
            return Err(error(
                node,
                format!("premises nest more than {DEEPEST} deep"),
                "Flatten the argument.",
            ));
        }
        if node.entries().is_some() {
            return self.written(node, format!("the premise on line {}", node.line), depth);
        }
        let name = words(node);
        if let Some(&built) = self.built.get(&name) {
            return Ok(built);
        }
        if let Some(start) = self.trail.iter().position(|outer| *outer == name) {
            let cycle: Vec<_> = self.trail[start..].iter().chain([&name]).map(|name| quoted(name)).collect();
            let remedy = "A premise can't rest on itself: give one of them a `class` of its own.";
            return Err(error(node, format!("the premises form a cycle, {}", cycle.join(" → ")), remedy));
        }
        let definition = *self.named.get(&name).ok_or_else(|| self.undefined(node, &name))?;
        self.trail.push(name.clone());
        let built = match definition.entries() {
            Some(_) => self.written(definition, name.clone(), depth)?,
            None => Some(self.argument.add(&name, Support::Stated(class(definition)?))),
        };
        self.trail.pop();
        self.built.insert(name, built);
        Ok(built)
    }

    fn written(&mut self, node: &Node, default_name: String, depth: usize) -> Result<Option<PremiseId>> {
        check_keys(node, &PREMISE_KEYS)?;
        let premise = self.supported(node, node.get("premise").map_or(default_name, words), depth)?;
        match node.get("critical") {
            None => Ok(Some(premise)),
            Some(&Node { value: Value::Bool(is_critical), .. }) => Ok(is_critical.then_some(premise)),
            Some(other) => {
                Err(error(other, "`critical` is neither true nor false", "Write `critical: false`."))
            }
        }
    }

    fn supported(&mut self, node: &Node, name: String, depth: usize) -> Result<PremiseId> {
        let support = match (node.get("class"), node.get("all_of"), node.get("any_of")) {
            (Some(stated), None, None) => Support::Stated(class(stated)?),
            (None, Some(parts), None) => Support::AllOf(self.parts(parts, &name, depth)?),
            (None, None, Some(parts)) => Support::AnyOf(self.parts(parts, &name, depth)?),
            _ => {
                let remedy = "Give a premise one of `class`, `all_of` and `any_of`, and the claim one of the last two.";
                return Err(error(node, format!("it isn't clear what {} rests on", quoted(&name)), remedy));
            }
        };
        Ok(self.argument.add(name, support))
    }

    fn parts(&mut self, list: &Node, owner: &str, depth: usize) -> Result<Vec<PremiseId>> {
        let items = list
            .items()
            .ok_or_else(|| error(list, "the premises are not a list", "Start each with `- `."))?;
        let parts: Vec<_> = items
            .iter()
            .filter_map(|item| self.premise(item, depth + 1).transpose())
            .collect::<Result<_>>()?;
        if parts.is_empty() {
            let message =
                format!("{} has no critical premise, so it is UNKNOWN. Say what it rests on.", quoted(owner));
            self.findings.push(Finding::warn(Code::NoCriticalPremise, message));
        }
        Ok(parts)
    }

    fn undefined(&self, node: &Node, name: &str) -> Error {
        let mut names: Vec<_> = self.named.keys().collect();
        names.sort();
        let remedy = match names.is_empty() {
            true => "Write it as `{premise: …, class: …}`, or define it under `premises`.".into(),
            false => did_you_mean(name, names),
        };
        error(node, format!("no premise is named {}", quoted(name)), remedy)
    }
}

fn check_keys(node: &Node, allowed: &[&str]) -> Result<()> {
    let remedy = "An argument has `claim`, `claimed`, and its premises under `all_of` or `any_of`.";
    let entries = node.entries().ok_or_else(|| error(node, "this is not an argument", remedy))?;
    match entries.iter().map(|(key, _)| (key, words(key))).find(|(_, name)| !allowed.contains(&name.as_str()))
    {
        Some((key, name)) => {
            Err(error(key, format!("{} is not a key here", quoted(&name)), did_you_mean(&name, allowed)))
        }
        None => Ok(()),
    }
}

fn class(node: &Node) -> Result<EvidenceClass> {
    words(node).parse().map_err(|error: Error| error.at_line(node.line))
}

fn words(node: &Node) -> String {
    node.text().map_or_else(|| node.to_json().to_string(), str::to_owned)
}

fn error(node: &Node, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::input(cause, remedy).at_line(node.line)
}
