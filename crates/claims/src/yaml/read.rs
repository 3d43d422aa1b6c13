//! Builds a tree from the parser's events, within limits.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::sync::Arc;

use falsum_data::input::Input;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::scalar::{self, Kind};
use super::{Node, Value};

/// The longest document, in bytes.
pub const LONGEST: usize = 1 << 20;
/// The deepest nesting, with aliases expanded.
pub const DEEPEST: usize = 100;
/// The most that a document may weigh with its aliases expanded: its text, and [`NODE_WEIGHT`] a value.
const HEAVIEST: usize = 16 << 20;
const NODE_WEIGHT: usize = 16;

/// Reads a file of one document that may have been hashed already, and so can't be refused for its form.
/// A repeated key takes its last value, and text that isn't Unicode is taken for Windows-1252.
pub fn read(path: &Path) -> Result<Node> {
    let text = match not_unicode(path)? {
        Some((bytes, _)) => encoding_rs::WINDOWS_1252.decode(&bytes).0.into_owned(),
        None => read_text(path)?,
    };
    parse(&text).map_err(|error| error.in_file(path))
}

/// Reads a file of one document, and refuses both of those.
pub fn read_strictly(path: &Path) -> Result<Node> {
    if let Some((_, line)) = not_unicode(path)? {
        return Err(Error::input("the text isn't UTF-8", "Save it as UTF-8.").in_file(path).at_line(line));
    }
    build(&read_text(path)?, Repeats::Refused).map_err(|error| error.in_file(path))
}

fn read_text(path: &Path) -> Result<String> {
    let (mut input, mut lines, mut text) = (Input::open(path)?, Vec::new(), String::new());
    while text.len() <= LONGEST && input.next_lines(&mut lines, LONGEST)?.is_some() {
        text.push_str(&String::from_utf8_lossy(&lines));
    }
    Ok(text)
}

/// The bytes of a file that has no byte-order mark and isn't UTF-8, and the first line that shows it.
fn not_unicode(path: &Path) -> Result<Option<(Vec<u8>, u64)>> {
    falsum_data::root::check(path)?;
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LONGEST as u64) {
        return Ok(None);
    }
    let bytes = std::fs::read(path).map_err(|error| Error::reading(path, &error))?;
    let fault = str::from_utf8(&bytes).err().filter(|_| encoding_rs::Encoding::for_bom(&bytes).is_none());
    let line =
        fault.map(|fault| 1 + memchr::memchr_iter(b'\n', &bytes[..fault.valid_up_to()]).count() as u64);
    Ok(line.map(|line| (bytes, line)))
}

/// What becomes of a key that a mapping has twice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeats {
    LastWins,
    Refused,
}

/// Reads one document. An empty one is [`Value::Null`].
pub fn parse(text: &str) -> Result<Node> {
    build(text, Repeats::LastWins)
}

fn build(text: &str, repeats: Repeats) -> Result<Node> {
    if text.len() > LONGEST {
        let remedy = "Keep data in files of its own, and name them here.";
        return Err(Error::input("the YAML is longer than 1 MiB", remedy));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    refuse_control_characters(text)?;
    let last_line = text.rsplit('\n').next().filter(|line| !line.trim().is_empty());
    let open_end = last_line.map(|line| (text.lines().count(), line.chars().count()));
    Builder { parser: Parser::new_from_str(text), anchors: HashMap::new(), weight: 0, open_end, repeats }
        .document()
}

fn too_deep() -> Error {
    Error::input(format!("the YAML is nested more than {DEEPEST} deep"), "Flatten it.")
}

/// The parser would take a NUL for the end of the text, and drop the rest in silence.
fn refuse_control_characters(text: &str) -> Result<()> {
    let Some(at) = text.find(|c: char| c.is_control() && !"\t\n\r\u{85}".contains(c)) else { return Ok(()) };
    let error =
        Error::input("the YAML holds a control character", "Remove it, or escape it in double quotes.");
    Err(error.at_line(text[..at].matches('\n').count() as u64 + 1))
}

/// A finished node, with what it would cost to repeat it.
#[derive(Clone)]
struct Built {
    node: Node,
    height: usize,
    weight: usize,
    is_merge_key: bool,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Built>,
    weight: usize,
    /// The line and column where the text ends, if it ends without a line feed.
    open_end: Option<(usize, usize)>,
    repeats: Repeats,
}

impl<'a> Builder<'a> {
    fn document(mut self) -> Result<Node> {
        let mut root = None;
        loop {
            match self.event()? {
                (Event::StreamEnd, _) => return Ok(root.unwrap_or(Node { value: Value::Null, line: 1 })),
                (Event::DocumentStart(_), line) if root.is_some() => {
                    let error = Error::input("a second document starts here", "Keep one document in a file.");
                    return Err(error.at_line(line));
                }
                (Event::DocumentStart(_), _) => root = self.node(0)?.map(|built| built.node),
                _ => {}
            }
        }
    }

    fn event(&mut self) -> Result<(Event<'a>, u64)> {
        match self.parser.next_event() {
            None => Ok((Event::StreamEnd, 1)),
            Some(Ok((mut event, span))) => {
                // YAML 1.2 ends a block with a line feed even where the file has none. PyYAML doesn't.
                if let Event::Scalar(text, ScalarStyle::Literal | ScalarStyle::Folded, ..) = &mut event
                    && self.open_end.is_some_and(|end| (span.end.line(), span.end.col()) >= end)
                    && text.ends_with('\n')
                {
                    text.to_mut().pop();
                }
                Ok((event, span.start.line() as u64))
            }
            Some(Err(fault)) => {
                let error = match fault.info() {
                    info if info.contains("recursion limit") => too_deep(),
                    info => Error::input(
                        format!("this isn't valid YAML: {info}"),
                        "Check the indentation, and put text that holds `: ` or ` #` in quotes.",
                    ),
                };
                Err(error.at_line(fault.marker().line() as u64))
            }
        }
    }

    /// The next node, or `None` at the end of the collection that is being read.
    fn node(&mut self, depth: usize) -> Result<Option<Built>> {
        let (event, line) = self.event()?;
        self.build(event, line, depth).map_err(|error| error.at_line(line))
    }

    fn build(&mut self, event: Event, line: u64, depth: usize) -> Result<Option<Built>> {
        let weight_before = self.weight;
        let (mut height, mut is_merge_key) = (0, false);
        let (value, anchor) = match event {
            Event::Alias(anchor) => return self.repeat(anchor, depth).map(Some),
            Event::Scalar(text, style, anchor, tag) => {
                self.weigh(NODE_WEIGHT + text.len())?;
                is_merge_key = text == "<<" && style == ScalarStyle::Plain && tag.is_none();
                (kind_of(&text, style, tag.as_deref())?.read(&text)?, anchor)
            }
            Event::SequenceStart(anchor, tag) => {
                let items = self.children("seq", tag.as_deref(), depth, &mut height)?;
                (Value::List(Arc::new(items.into_iter().map(|item| item.node).collect())), anchor)
            }
            Event::MappingStart(anchor, tag) => {
                let keys_and_values = self.children("map", tag.as_deref(), depth, &mut height)?;
                if self.repeats == Repeats::Refused {
                    refuse_repeats(&keys_and_values)?;
                }
                (Value::Map(Arc::new(mapping(&keys_and_values)?)), anchor)
            }
            _ => return Ok(None),
        };
        let built =
            Built { node: Node { value, line }, height, weight: self.weight - weight_before, is_merge_key };
        if anchor != 0 {
            self.anchors.insert(anchor, built.clone());
        }
        Ok(Some(built))
    }

    fn children(
        &mut self,
        own_tag: &str,
        tag: Option<&Tag>,
        depth: usize,
        height: &mut usize,
    ) -> Result<Vec<Built>> {
        if let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema() || tag.suffix != own_tag) {
            return Err(unknown_tag(tag));
        }
        if depth >= DEEPEST {
            return Err(too_deep());
        }
        self.weigh(NODE_WEIGHT)?;
        let mut children = Vec::new();
        while let Some(child) = self.node(depth + 1)? {
            children.push(child);
        }
        *height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        Ok(children)
    }

    fn repeat(&mut self, anchor: usize, depth: usize) -> Result<Built> {
        let Some(built) = self.anchors.get(&anchor).cloned() else {
            return Err(Error::input("this alias is inside the value that it names", "Remove the cycle."));
        };
        if depth + built.height > DEEPEST {
            return Err(too_deep());
        }
        self.weigh(built.weight)?;
        Ok(built)
    }

    fn weigh(&mut self, weight: usize) -> Result<()> {
        self.weight += weight;
        if self.weight > HEAVIEST {
            return Err(Error::input("the YAML's aliases expand it beyond 16 MiB", "Use fewer aliases."));
        }
        Ok(())
    }
}

fn kind_of(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Kind> {
    match tag {
        None if style == ScalarStyle::Plain => Ok(Kind::of_plain(text)),
        None => Ok(Kind::Text),
        Some(tag) => {
            Kind::of_tag(&tag.suffix).filter(|_| tag.is_yaml_core_schema()).ok_or_else(|| unknown_tag(tag))
        }
    }
}

fn unknown_tag(tag: &Tag) -> Error {
    Error::input(format!("the tag {} isn't supported here", quoted(&tag.suffix)), "Remove the tag.")
}

/// A mapping's own key may still override one that it merges.
fn refuse_repeats(keys_and_values: &[Built]) -> Result<()> {
    let mut lines = HashMap::new();
    for key in keys_and_values.iter().step_by(2).map(|key| &key.node) {
        if let Some(first) = lines.insert(identity(key)?, key.line) {
            let cause = format!("the key {} is on line {first} too", quoted(&scalar::spell(&key.value)));
            return Err(Error::input(cause, "Keep one of them.").at_line(key.line));
        }
    }
    Ok(())
}

/// Merged entries come first, so that the mapping's own win. A repeated key keeps its first place
/// and takes its last value.
fn mapping(keys_and_values: &[Built]) -> Result<Vec<(Node, Node)>> {
    let (mut merged, mut own) = (Vec::new(), Vec::new());
    for [key, value] in keys_and_values.as_chunks().0 {
        if !key.is_merge_key {
            own.push((key.node.clone(), value.node.clone()));
            continue;
        }
        for source in value.node.items().unwrap_or(std::slice::from_ref(&value.node)).iter().rev() {
            let refused =
                || Error::input("only mappings can be merged", "Give `<<` a mapping or a list of them.");
            merged.extend_from_slice(source.entries().ok_or_else(|| refused().at_line(key.node.line))?);
        }
    }
    let (mut entries, mut places) = (Vec::<(Node, Node)>::new(), HashMap::<_, usize>::new());
    for (key, value) in merged.into_iter().chain(own) {
        match places.entry(identity(&key)?) {
            Entry::Occupied(place) => entries[*place.get()].1 = value,
            Entry::Vacant(place) => {
                place.insert(entries.len());
                entries.push((key, value));
            }
        }
    }
    Ok(entries)
}

/// Equal for keys that Python takes as one, such as `1`, `1.0` and `true`.
fn identity(key: &Node) -> Result<(Kind, String)> {
    let spelt = scalar::spell(&key.value).into_owned();
    Ok(match &key.value {
        Value::Null => (Kind::Null, spelt),
        Value::Text(_) => (Kind::Text, spelt),
        Value::Moment(_) => (Kind::Moment, spelt),
        Value::Int(_) => (Kind::Int, spelt),
        Value::Bool(flag) => (Kind::Int, u8::from(*flag).to_string()),
        Value::Float(float) if float.fract() == 0.0 => (Kind::Int, format!("{:.0}", float + 0.0)),
        Value::Float(_) => (Kind::Float, spelt),
        Value::List(_) | Value::Map(_) => {
            return Err(Error::input("a key is a list or a mapping", "Use text for keys.").at_line(key.line));
        }
    })
}
