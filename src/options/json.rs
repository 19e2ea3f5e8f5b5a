//! Options as a flat map, for JSON and other formats that describe themselves.

use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Options, parse, table};
use crate::SettingKind;

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "text, a number, true, false or a list of these")]
enum Value {
    Switch(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    List(Vec<Value>),
}

impl Value {
    fn of(name: &str, text: &str) -> Self {
        let typed = match table::row(name).map(|row| row.setting.kind) {
            Some(SettingKind::Switch) => parse::switch(text).ok().map(Self::Switch),
            Some(SettingKind::Integer { .. } | SettingKind::Number { .. }) => {
                text.parse().map(Self::Integer).or_else(|_| text.parse().map(Self::Number)).ok()
            }
            _ => None,
        };
        typed.unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    fn text(&self) -> String {
        match self {
            Self::Switch(on) => on.to_string(),
            Self::Integer(number) => number.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
            Self::List(items) => items.iter().map(Self::text).collect::<Vec<_>>().join(","),
        }
    }
}

impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = self.own_pairs();
        let mut map = serializer.serialize_map(Some(pairs.len() + self.variants.len().min(1)))?;
        for (name, text) in &pairs {
            map.serialize_entry(name, &Value::of(name, text))?;
        }
        if !self.variants.is_empty() {
            map.serialize_entry(table::VARIANT.name, &self.variant_texts().collect::<Vec<_>>())?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries)
    }
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Options;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of options")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Options, A::Error> {
        let mut options = Options::default();
        while let Some(name) = map.next_key::<String>()? {
            let value =
                map.next_value().map_err(|why| A::Error::custom(format_args!("`{}`: {why}", crate::escape(&name))))?;
            let values = match value {
                Some(Value::List(items)) if table::VARIANT.is_called(&name) => items,
                other => Vec::from_iter(other),
            };
            values.iter().try_for_each(|value| options.set(&name, &value.text())).map_err(A::Error::custom)?;
        }
        Ok(options)
    }
}
