//! Feeds parsed TOML to serde. The TOML library's own deserializer gives its errors as sentences;
//! this one keeps their kind, keys and place, and can pass over what has been refused before.

use std::collections::HashSet;
use std::iter::Peekable;
use std::ops::Range;
use std::{fmt, vec};

use itertools::Itertools;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde_spanned::de::{SpannedDeserializer, is_spanned};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, ValueDeserializer};

#[derive(Debug, Default)]
pub(super) struct TomlFault {
    pub kind: TomlFaultKind,
    /// The bytes of the key, value or table that is at fault.
    pub span: Option<Range<usize>>,
    /// The keys that lead to it, from the innermost.
    pub keys: Vec<Spanned<String>>,
}

#[derive(Debug, Default)]
pub(super) enum TomlFaultKind {
    #[default]
    WrongValue,
    MissingKey(&'static str),
    UnknownKey(String, &'static [&'static str]),
    UnknownChoice(String, &'static [&'static str]),
}

impl TomlFault {
    fn within(self, span: Range<usize>) -> Self {
        Self { span: self.span.or(Some(span)), ..self }
    }

    fn under(mut self, key: &Spanned<DeString>) -> Self {
        self.keys.push(Spanned::new(key.span(), key.get_ref().to_string()));
        self
    }
}

impl de::Error for TomlFault {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::default()
    }

    fn missing_field(key: &'static str) -> Self {
        Self { kind: TomlFaultKind::MissingKey(key), ..Self::default() }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self { kind: TomlFaultKind::UnknownKey(key.to_owned(), known), ..Self::default() }
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self { kind: TomlFaultKind::UnknownChoice(word.to_owned(), known), ..Self::default() }
    }
}

impl fmt::Display for TomlFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for TomlFault {}

#[derive(Clone, Copy)]
pub(super) struct TomlValue<'a, 'de> {
    pub value: &'a Spanned<DeValue<'de>>,
    /// The keys and tables that are passed over, by the byte at which each starts.
    pub skipped: &'a HashSet<usize>,
}

impl<'a, 'de> TomlValue<'a, 'de> {
    fn is_skipped(self, value: &Spanned<DeValue>) -> bool {
        value.get_ref().is_table() && self.skipped.contains(&value.span().start)
    }

    fn entries(self, table: &'a DeTable<'de>) -> TomlEntries<'a, 'de> {
        let kept = table.iter().filter(|(key, value)| {
            !self.skipped.contains(&key.span().start) && !self.is_skipped(value)
        });
        let waiting = kept.map(|(key, value)| (key, Self { value, ..self }));
        TomlEntries(waiting.collect_vec().into_iter().peekable())
    }
}

impl<'de> Deserializer<'de> for TomlValue<'_, 'de> {
    type Error = TomlFault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TomlFault> {
        match self.value.get_ref() {
            DeValue::String(text) => visitor.visit_str(text),
            DeValue::Table(table) => visitor.visit_map(self.entries(table)),
            DeValue::Array(items) => {
                let kept = items.iter().filter(|item| !self.is_skipped(item));
                visitor.visit_seq(SeqDeserializer::new(kept.map(|value| Self { value, ..self })))
            }
            _ => ValueDeserializer::from(self.value.clone())
                .deserialize_any(visitor)
                .map_err(de::Error::custom),
        }
        .map_err(|fault: TomlFault| fault.within(self.value.span()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TomlFault> {
        visitor.visit_some(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, TomlFault> {
        match self.value.get_ref() {
            _ if is_spanned(name) => {
                visitor.visit_map(SpannedDeserializer::new(self, self.value.span()))
            }
            DeValue::Table(_) => self.deserialize_any(visitor),
            // Serde would fill a struct from a list, by position.
            _ => Err(TomlFault::default().within(self.value.span())),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, TomlFault> {
        match self.value.get_ref() {
            DeValue::String(word) => visitor.visit_enum(word.as_ref().into_deserializer()),
            DeValue::Table(table) if self.entries(table).0.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(table)))
            }
            _ => Err(TomlFault::default()),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, TomlFault> for TomlValue<'_, 'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct TomlEntries<'a, 'de>(
    Peekable<vec::IntoIter<(&'a Spanned<DeString<'de>>, TomlValue<'a, 'de>)>>,
);

impl<'de> MapAccess<'de> for TomlEntries<'_, 'de> {
    type Error = TomlFault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, TomlFault> {
        let Some(&(key, TomlValue { skipped, .. })) = self.0.peek() else { return Ok(None) };
        let value = &Spanned::new(key.span(), DeValue::String(key.get_ref().clone()));
        seed.deserialize(TomlValue { value, skipped }).map(Some).map_err(|fault| fault.under(key))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, TomlFault> {
        let (key, item) = self.0.next().expect("serde asks for a value after its key");
        seed.deserialize(item).map_err(|fault| fault.within(item.value.span()).under(key))
    }
}
