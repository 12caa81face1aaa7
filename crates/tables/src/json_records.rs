//! JSON objects as the rows of a table.

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, NullArray, RecordBatch, StringArray};
use foldhash::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::notice;

use super::json::Json;
use super::limits;
use super::rows::Rows;
use crate::table::arrow_error;

const REMEDY: &str = "give a list of objects, or an object on each line, with a key for each column";

/// A JSON value whose objects keep the order of their keys, as that is the order of the columns.
#[derive(Clone)]
enum Node {
    Null,
    Boolean(bool),
    Whole(i64),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Object(Members),
}

type Members = Vec<(String, Node)>;

impl Json {
    /// A row for each object. The keys of a nested object are joined by a dot, and a list stays JSON text.
    pub(super) fn rows(self) -> Result<Rows> {
        let values = self.values()?;
        let Self { name, text } = self;
        drop(text);
        let mut left_out = Vec::new();
        let batch =
            records(values, &mut left_out).and_then(batch_of).map_err(|error| error.in_file(&name))?;
        let length = batch.num_rows();
        let mut rows = Rows::from_batches(&name, batch.schema(), std::iter::once(Ok(batch)))?;
        rows.length = Some(length);
        if !left_out.is_empty() {
            rows.notice(notice!(LeftOut, "left out {}, beside the list of records", list_names(&left_out)));
        }
        Ok(rows)
    }
}

fn records(mut values: Vec<Node>, left_out: &mut Vec<String>) -> Result<Vec<Node>> {
    if let [Node::Object(members)] = &mut values[..] {
        return records_within(std::mem::take(members), left_out);
    }
    let items = |value| if let Node::List(items) = value { items } else { vec![value] };
    Ok(values.into_iter().flat_map(items).collect())
}

/// A lone object is one record, unless it wraps a list of them. Its texts, such as a unit, then hold for each.
fn records_within(members: Members, left_out: &mut Vec<String>) -> Result<Vec<Node>> {
    let holds_records =
        |node: &Node| matches!(node, Node::List(items) if matches!(items[..], [Node::Object(_), ..]));
    let (mut lists, others): (Members, Members) =
        members.into_iter().partition(|(_, node)| holds_records(node));
    if lists.len() > 1 {
        bail!("it has several lists of records, {}; give one", list_names(lists.iter().map(|(key, _)| key)));
    }
    let Some((_, Node::List(mut items))) = lists.pop() else {
        if !others.iter().any(|(_, node)| matches!(node, Node::Text(_))) {
            bail!("this JSON holds no records; {REMEDY}");
        }
        return Ok(vec![Node::Object(others)]);
    };
    let (texts, rest): (Members, Members) =
        others.into_iter().partition(|(_, node)| matches!(node, Node::Text(_)));
    left_out.extend(rest.into_iter().map(|(key, _)| key));
    for item in &mut items {
        let Node::Object(own) = item else { continue };
        let is_new = |(key, _): &&(String, Node)| own.iter().all(|(own_key, _)| own_key != key);
        let shared: Members = texts.iter().filter(is_new).cloned().collect();
        own.extend(shared);
    }
    Ok(items)
}

fn batch_of(records: Vec<Node>) -> Result<RecordBatch> {
    let mut columns = Columns { row_count: records.len(), ..Columns::default() };
    for (row, record) in records.into_iter().enumerate() {
        let Node::Object(members) = record else { bail!("item {} is no object; {REMEDY}", row + 1) };
        columns.add(row, "", members)?;
    }
    if columns.names.is_empty() {
        return Err(Error::input(format!("it is empty; {REMEDY}")));
    }
    let arrays = columns.cells.into_iter().map(|mut cells| {
        cells.resize(columns.row_count, Node::Null);
        array_of(&cells)
    });
    RecordBatch::try_from_iter(columns.names.into_iter().zip(arrays)).map_err(arrow_error)
}

#[derive(Default)]
struct Columns {
    row_count: usize,
    names: Vec<String>,
    positions: HashMap<String, usize>,
    cells: Vec<Vec<Node>>,
}

impl Columns {
    fn add(&mut self, row: usize, prefix: &str, members: Members) -> Result<()> {
        for (key, node) in members {
            let name = format!("{prefix}{key}");
            if let Node::Object(inner) = node {
                self.add(row, &format!("{name}."), inner)?;
                continue;
            }
            let column = self.position(&name)?;
            if self.cells[column].len() > row {
                bail!([Column: name], "record {} has the key {name:?} twice; remove one", row + 1);
            }
            self.cells[column].resize(row, Node::Null);
            self.cells[column].push(node);
        }
        Ok(())
    }

    fn position(&mut self, name: &str) -> Result<usize> {
        if let Some(&position) = self.positions.get(name) {
            return Ok(position);
        }
        let position = self.names.len();
        limits::check_columns(position + 1)?;
        limits::check_cells(self.row_count, position + 1)?;
        let mut cells = Vec::new();
        limits::reserve(&mut cells, self.row_count)?;
        self.names.push(name.into());
        self.positions.insert(name.into(), position);
        self.cells.push(cells);
        Ok(position)
    }
}

/// The narrowest type that holds every cell.
fn array_of(cells: &[Node]) -> ArrayRef {
    let all = |fits: fn(&Node) -> bool| cells.iter().all(|cell| matches!(cell, Node::Null) || fits(cell));
    if all(|_| false) {
        Arc::new(NullArray::new(cells.len()))
    } else if all(|cell| cell.boolean().is_some()) {
        Arc::new(cells.iter().map(Node::boolean).collect::<BooleanArray>())
    } else if all(|cell| cell.whole().is_some()) {
        Arc::new(cells.iter().map(Node::whole).collect::<Int64Array>())
    } else if all(|cell| cell.number().is_some()) {
        Arc::new(cells.iter().map(Node::number).collect::<Float64Array>())
    } else {
        Arc::new(cells.iter().map(Node::text).collect::<StringArray>())
    }
}

impl Node {
    fn boolean(&self) -> Option<bool> {
        if let Self::Boolean(flag) = self { Some(*flag) } else { None }
    }

    fn whole(&self) -> Option<i64> {
        if let Self::Whole(whole) = self { Some(*whole) } else { None }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Self::Whole(whole) => Some(*whole as f64),
            Self::Number(number) => Some(*number),
            Self::Text(text) if ["NaN", "Infinity", "-Infinity"].contains(&text.as_str()) => {
                text.parse().ok()
            }
            _ => None,
        }
    }

    fn text(&self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Text(text) => Some(text.clone()),
            other => Some(other.to_value().to_string()),
        }
    }

    fn to_value(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Boolean(flag) => (*flag).into(),
            Self::Whole(whole) => (*whole).into(),
            Self::Number(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(members) => members.iter().map(|(key, node)| (key, node.to_value())).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Boolean(flag))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Node, E> {
        Ok(Node::Whole(whole))
    }

    /// A number this large is an id, which a float would round.
    fn visit_u64<E>(self, whole: u64) -> Result<Node, E> {
        Ok(i64::try_from(whole).map_or_else(|_| Node::Text(whole.to_string()), Node::Whole))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Object)
    }
}
