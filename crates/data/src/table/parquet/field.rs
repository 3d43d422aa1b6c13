//! Putting lists and objects back together from the levels of their leaves (Melnik et al. 2010, "Dremel").

use std::ops::Range;

use falsum_evidence::{Error, Result};
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type as Node, TypePtr};

use super::leaves::Leaf;
use super::spelling;
use crate::table::{Cells, CellsBuilder, Type, numbers};

/// A column, or a part of one.
#[derive(Debug)]
pub(super) struct Field {
    /// Its leaves, among those of the whole schema.
    pub(super) leaves: Range<usize>,
    /// The levels at which it isn't null.
    depth: Depth,
    shape: Shape,
}

#[derive(Debug)]
enum Shape {
    Value,
    Struct(Vec<(String, Field)>),
    List(Box<Field>),
    /// A key and a value.
    Map(Box<[Field; 2]>),
}

#[derive(Debug, Clone, Copy, Default)]
struct Depth {
    definition: i16,
    repetition: i16,
}

impl Depth {
    /// That of a list's items.
    fn repeated(self) -> Self {
        Self { definition: self.definition + 1, repetition: self.repetition + 1 }
    }
}

impl Field {
    /// A schema's columns.
    pub(super) fn all(schema: &SchemaDescriptor) -> Vec<(String, Self)> {
        Self::children(schema.root_schema(), Depth::default(), 0)
    }

    fn children(group: &Node, depth: Depth, mut leaf: usize) -> Vec<(String, Self)> {
        let children = group.get_fields().iter().map(|node| {
            let field = Self::of(node, depth, leaf);
            leaf = field.leaves.end;
            (node.name().to_owned(), field)
        });
        children.collect()
    }

    /// `leaf` is the number of the node's first leaf.
    fn of(node: &Node, depth: Depth, leaf: usize) -> Self {
        match node.get_basic_info().repetition() {
            Repetition::REQUIRED => Self::present(node, depth, leaf),
            Repetition::OPTIONAL => {
                Self::present(node, Depth { definition: depth.definition + 1, ..depth }, leaf)
            }
            Repetition::REPEATED => Self::list(Self::present(node, depth.repeated(), leaf), depth),
        }
    }

    /// The same, at the depth that the node's own repetition leads to.
    fn present(node: &Node, depth: Depth, leaf: usize) -> Self {
        if node.is_primitive() {
            return Self { leaves: leaf..leaf + 1, depth, shape: Shape::Value };
        }
        match (node.get_basic_info().converted_type(), node.get_fields()) {
            (ConvertedType::LIST, [items]) if is_repeated(items) => match wrapped_item(node, items) {
                Some(item) => Self::list(Self::of(item, depth.repeated(), leaf), depth),
                None => Self::of(items, depth, leaf),
            },
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [entries])
                if is_repeated(entries)
                    && let [key, value] = fields_of(entries) =>
            {
                let key = Self::of(key, depth.repeated(), leaf);
                let value = Self::of(value, depth.repeated(), key.leaves.end);
                Self { leaves: leaf..value.leaves.end, depth, shape: Shape::Map(Box::new([key, value])) }
            }
            _ => {
                let fields = Self::children(node, depth, leaf);
                let end = fields.last().map_or(leaf, |(_, last)| last.leaves.end);
                Self { leaves: leaf..end, depth, shape: Shape::Struct(fields) }
            }
        }
    }

    fn list(item: Self, depth: Depth) -> Self {
        Self { leaves: item.leaves.clone(), depth, shape: Shape::List(Box::new(item)) }
    }

    pub(super) fn is_nested(&self) -> bool {
        !matches!(self.shape, Shape::Value)
    }

    /// Adds a cell for each row that the column's leaves hold. A list or an object is JSON.
    pub(super) fn push_rows(&self, rows: usize, leaves: &[Leaf], cells: &mut CellsBuilder) -> Result<()> {
        if !self.is_nested() {
            return spelling::push_slots(&leaves[0], cells);
        }
        let slots = leaves.iter().map(Slots::new).collect::<Result<_>>()?;
        let mut assembly = Assembly { first_leaf: self.leaves.start, slots, json: Vec::new() };
        for _ in 0..rows {
            assembly.json.clear();
            assembly.write(self)?;
            match str::from_utf8(&assembly.json).map_err(Error::unexpected)? {
                "null" => cells.push_str(Type::Null, ""),
                json => cells.push_str(Type::Nested, json),
            }
        }
        match assembly.slots.iter().all(|slots| slots.next == slots.leaf.levels.slots) {
            true => Ok(()),
            false => Err(super::unreadable("the parts of a nested column don't line up")),
        }
    }
}

fn is_repeated(node: &Node) -> bool {
    node.get_basic_info().repetition() == Repetition::REPEATED
}

fn fields_of(node: &Node) -> &[TypePtr] {
    if node.is_group() { node.get_fields() } else { &[] }
}

/// The item inside a list's repeated group, or `None` if the repeated node is the item itself. These are
/// the backward-compatibility rules of LogicalTypes.md.
fn wrapped_item<'a>(list: &Node, repeated: &'a Node) -> Option<&'a Node> {
    let [item] = fields_of(repeated) else { return None };
    let is_named_as_item = repeated.name() == "array" || repeated.name() == format!("{}_tuple", list.name());
    (!is_repeated(item) && !is_named_as_item).then_some(item)
}

/// A leaf's slots as cells, and the next one to be used.
struct Slots<'a> {
    leaf: &'a Leaf,
    cells: Cells,
    holds_floats: bool,
    next: usize,
}

impl<'a> Slots<'a> {
    fn new(leaf: &'a Leaf) -> Result<Self> {
        let mut cells = CellsBuilder::default();
        spelling::push_slots(leaf, &mut cells)?;
        Ok(Self { leaf, cells: cells.finish()?, holds_floats: spelling::holds_floats(leaf), next: 0 })
    }

    fn write_next(&mut self, json: &mut Vec<u8>) -> Result<()> {
        let (text, kind) = (self.cells.text(self.next), self.cells.declared_type(self.next));
        self.next += 1;
        match kind {
            Some(Type::Null) => json.extend(b"null"),
            Some(Type::Boolean) => json.extend(text.bytes()),
            Some(Type::Number) if numbers::fits_json(text) => {
                json.extend(text.bytes());
                if self.holds_floats && !text.contains(['.', 'e']) {
                    json.extend(b".0");
                }
            }
            _ => write_text(text, json)?,
        }
        Ok(())
    }
}

struct Assembly<'a> {
    first_leaf: usize,
    slots: Vec<Slots<'a>>,
    json: Vec<u8>,
}

impl<'a> Assembly<'a> {
    fn slots_of(&mut self, field: &Field) -> &mut [Slots<'a>] {
        &mut self.slots[field.leaves.start - self.first_leaf..field.leaves.end - self.first_leaf]
    }

    /// The levels of the next slot under a field. All its leaves agree on those that concern it.
    fn next_depth(&mut self, field: &Field) -> Option<Depth> {
        let Slots { leaf, next, .. } = self.slots_of(field).first()?;
        Some(Depth { definition: leaf.definition(*next), repetition: leaf.repetition(*next) })
    }

    /// A null or an empty list takes one slot in each leaf under it.
    fn write_absent(&mut self, field: &Field, text: &[u8]) {
        self.slots_of(field).iter_mut().for_each(|slots| slots.next += 1);
        self.json.extend(text);
    }

    fn write(&mut self, field: &Field) -> Result<()> {
        if self.next_depth(field).is_none_or(|next| next.definition < field.depth.definition) {
            self.write_absent(field, b"null");
            return Ok(());
        }
        match &field.shape {
            Shape::Value => self.slots[field.leaves.start - self.first_leaf].write_next(&mut self.json),
            Shape::List(item) => self.write_items(field, *b"[]", |assembly| assembly.write(item)),
            Shape::Map(entry) => self.write_items(field, *b"{}", |assembly| assembly.write_entry(entry)),
            Shape::Struct(fields) => {
                for (position, (name, inner)) in fields.iter().enumerate() {
                    self.json.push(if position == 0 { b'{' } else { b',' });
                    write_text(name, &mut self.json)?;
                    self.json.push(b':');
                    self.write(inner)?;
                }
                self.json.push(b'}');
                Ok(())
            }
        }
    }

    fn write_items(
        &mut self,
        list: &Field,
        brackets: [u8; 2],
        write_item: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let items = list.depth.repeated();
        if self.next_depth(list).is_none_or(|next| next.definition < items.definition) {
            self.write_absent(list, &brackets);
            return Ok(());
        }
        self.json.push(brackets[0]);
        write_item(self)?;
        while self.next_depth(list).is_some_and(|next| next.repetition == items.repetition) {
            self.json.push(b',');
            write_item(self)?;
        }
        self.json.push(brackets[1]);
        Ok(())
    }

    /// A key of JSON is text, whatever its type in the map.
    fn write_entry(&mut self, [key, value]: &[Field; 2]) -> Result<()> {
        let start = self.json.len();
        self.write(key)?;
        if self.json[start] != b'"' {
            let key = self.json.split_off(start);
            write_text(&String::from_utf8_lossy(&key), &mut self.json)?;
        }
        self.json.push(b':');
        self.write(value)
    }
}

fn write_text(text: &str, json: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(json, text).map_err(Error::unexpected)
}
