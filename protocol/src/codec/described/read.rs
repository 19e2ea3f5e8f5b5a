//! Tokens to a value. The bytes may be hostile: this allocates nothing, and recurses only through the meter.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde::{Deserialize, forward_to_deserialize_any};

use super::{Fault, Token};
use crate::codec::metered::Bounded;

/// The value, and how many bytes it took.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, usize), Fault> {
    let mut reader = Reader { rest: bytes, byte_list: None, peeked: bytes.is_empty().then_some(Token::Unit) };
    let Bounded(value) = Bounded::deserialize(&mut reader)?;
    Ok((value, bytes.len() - reader.rest.len()))
}

struct Reader<'de> {
    rest: &'de [u8],
    /// What is left of the `ByteList` that is being spelled out.
    byte_list: Option<&'de [u8]>,
    peeked: Option<Token<'de>>,
}

impl<'de> Reader<'de> {
    fn next(&mut self) -> Result<Token<'de>, Fault> {
        if let Some(token) = self.peeked.take() {
            return Ok(token);
        }
        if let Some(bytes) = self.byte_list.take() {
            let Some((first, rest)) = bytes.split_first() else { return Ok(Token::End) };
            self.byte_list = Some(rest);
            return Ok(Token::Byte(*first));
        }
        let (token, used) =
            bincode::serde::borrow_decode_from_slice(self.rest, bincode::config::standard()).map_err(Fault::custom)?;
        self.rest = self.rest.get(used..).unwrap_or_default();
        if let Token::ByteList(bytes) = token {
            self.byte_list = Some(bytes);
            return Ok(Token::List);
        }
        Ok(token)
    }

    fn peek(&mut self) -> Result<Token<'de>, Fault> {
        let token = self.next()?;
        self.peeked = Some(token);
        Ok(token)
    }

    /// Reads a list or a map with `content`, and then its end.
    fn enclosed<T>(&mut self, content: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let value = content(self)?;
        match self.next()? {
            Token::End => Ok(value),
            _ => Err(Fault::custom("a list or a map is longer than its type")),
        }
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Byte(value) => visitor.visit_u8(value),
            // Few visitors take 128 bits.
            Token::Unsigned(value) => match u64::try_from(value) {
                Ok(value) => visitor.visit_u64(value),
                Err(_) => visitor.visit_u128(value),
            },
            Token::Signed(value) => match i64::try_from(value) {
                Ok(value) => visitor.visit_i64(value),
                Err(_) => visitor.visit_i128(value),
            },
            Token::F32(value) => visitor.visit_f32(value),
            Token::F64(value) => visitor.visit_f64(value),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Unit => visitor.visit_unit(),
            Token::None => visitor.visit_none(),
            Token::Some => visitor.visit_some(self),
            Token::List => self.enclosed(|reader| visitor.visit_seq(reader)),
            Token::Map => self.enclosed(|reader| visitor.visit_map(reader)),
            Token::ByteList(_) | Token::End => Err(Fault::custom("a value is missing")),
        }
    }

    /// A type may write a bare value and read an `Option`, as it can in JSON.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.peek()? {
            Token::None | Token::Some | Token::Unit => self.deserialize_any(visitor),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Text(name) => visitor.visit_enum(BorrowedStrDeserializer::new(name)),
            Token::Map => self.enclosed(|reader| visitor.visit_enum(reader)),
            _ => Err(Fault::custom("a variant is missing")),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> SeqAccess<'de> for Reader<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        match self.peek()? {
            Token::End => Ok(None),
            _ => seed.deserialize(self).map(Some),
        }
    }
}

impl<'de> MapAccess<'de> for Reader<'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }
}

impl<'de> EnumAccess<'de> for &mut Reader<'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        // The meter does not follow a variant's name, so that must be a leaf.
        let Token::Text(name) = self.next()? else { return Err(Fault::custom("a variant has no name")) };
        Ok((seed.deserialize(BorrowedStrDeserializer::<Fault>::new(name))?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut Reader<'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        <()>::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_any(visitor)
    }
}
