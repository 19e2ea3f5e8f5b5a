//! A serde adapter that meters nesting, element count and memory as a value is built.
//!
//! [`Metered`] wraps each of serde's cooperating objects and wraps again whatever it hands on, so
//! no part of a value is decoded off the meter.

use std::{cell::Cell, fmt};

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

pub(super) const MAX_DEPTH: usize = 64;
/// Enough for the largest frame at one byte an element. Empty elements count too.
const MAX_ELEMENTS: usize = crate::frame::MAX_BULK;
/// The summed in-memory size of every part, since one byte can stand for a large `None`.
const MAX_WEIGHT: usize = 128 << 20;
/// The most elements that a collection reserves on the sender's word.
const MAX_RESERVE: usize = 256;

/// A `T` that was decoded on the meter.
pub(super) struct Bounded<T>(pub(super) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Bounded<T> {
    fn deserialize<D: Deserializer<'de>>(inner: D) -> Result<Self, D::Error> {
        let meter = Meter { depth: MAX_DEPTH.into(), elements: MAX_ELEMENTS.into(), weight: MAX_WEIGHT.into() };
        T::deserialize(Metered(inner, &meter)).map(Bounded)
    }
}

/// What is left to spend.
struct Meter {
    depth: Cell<usize>,
    elements: Cell<usize>,
    weight: Cell<usize>,
}

fn spend<E: Error>(left: &Cell<usize>, amount: usize, complaint: &str) -> Result<(), E> {
    left.set(left.get().checked_sub(amount).ok_or_else(|| E::custom(complaint))?);
    Ok(())
}

impl Meter {
    /// Builds one `T`, a level further down.
    fn nest<T, E: Error>(&self, build: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        spend(&self.weight, size_of::<T>(), "a message takes too much memory")?;
        spend(&self.depth, 1, "a message is nested too deeply")?;
        let built = build();
        self.depth.set(self.depth.get() + 1);
        built
    }

    fn count<E: Error>(&self) -> Result<(), E> {
        spend(&self.elements, 1, "a message has too many elements")
    }
}

struct Metered<'m, T>(T, &'m Meter);

/// Forwards each `method` to the inner object's `target`, a level further down.
macro_rules! nest {
    ($($method:ident($($arg:ident: $type:ty),*) => $target:ident;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($arg: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.1.nest(|| self.0.$target($($arg,)* Metered(visitor, self.1)))
        }
    )*};
    ($($method:ident)*) => { nest! { $($method() => $method;)* } };
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Metered<'_, D> {
    type Error = D::Error;

    nest! {
        deserialize_any deserialize_bool deserialize_char deserialize_f32 deserialize_f64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_str deserialize_bytes deserialize_option deserialize_unit deserialize_seq
        deserialize_map deserialize_identifier deserialize_ignored_any
    }
    nest! {
        // bincode allocates an owned string at its declared length; a borrowed one must exist.
        deserialize_string() => deserialize_str;
        deserialize_byte_buf() => deserialize_bytes;
        deserialize_unit_struct(name: &'static str) => deserialize_unit_struct;
        deserialize_newtype_struct(name: &'static str) => deserialize_newtype_struct;
        deserialize_tuple(len: usize) => deserialize_tuple;
        deserialize_tuple_struct(name: &'static str, len: usize) => deserialize_tuple_struct;
        deserialize_struct(name: &'static str, fields: &'static [&'static str]) => deserialize_struct;
        deserialize_enum(name: &'static str, variants: &'static [&'static str]) => deserialize_enum;
    }

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! visit_leaves {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )*};
}

macro_rules! visit_branches {
    ($($method:ident($access:ident))*) => {$(
        fn $method<A: $access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.0.$method(Metered(access, self.1))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Metered<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    visit_leaves! {
        visit_bool(v: bool) visit_char(v: char) visit_f32(v: f32) visit_f64(v: f64)
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_borrowed_str(v: &'de str) visit_borrowed_bytes(v: &'de [u8]) visit_none() visit_unit()
    }
    visit_branches! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Metered<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, inner: D) -> Result<S::Value, D::Error> {
        self.1.count()?;
        self.0.deserialize(Metered(inner, self.1))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Metered(seed, self.1))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint().map(|len| len.min(MAX_RESERVE))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(Metered(seed, self.1))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Metered(seed, self.1))
    }
}

impl<'de, 'm, A: EnumAccess<'de>> EnumAccess<'de> for Metered<'m, A> {
    type Error = A::Error;
    type Variant = Metered<'m, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let (tag, variant) = self.0.variant_seed(seed)?;
        Ok((tag, Metered(variant, self.1)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Metered(seed, self.1))
    }

    nest! {
        tuple_variant(len: usize) => tuple_variant;
        struct_variant(fields: &'static [&'static str]) => struct_variant;
    }
}
