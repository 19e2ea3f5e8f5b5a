//! A value to tokens. It counts levels as the meter does, so that an honest sender learns of a value that
//! is too deep, and is not taken for a liar.

use serde::ser::{self, Error as _, Serialize, Serializer};

use super::{BYTE_TAG, Fault, Token};
use crate::codec::{metered::MAX_DEPTH, unencodable};
use crate::{Error, ErrorKind};

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    let mut writer = Writer { bytes: Vec::new(), depth: 0 };
    match writer.nested(value) {
        Ok(()) => Ok(writer.bytes),
        Err(why) if writer.depth > MAX_DEPTH => Err(Error::new(ErrorKind::Limit, why)),
        Err(why) => Err(unencodable(why)),
    }
}

struct Writer {
    bytes: Vec<u8>,
    depth: usize,
}

impl Writer {
    fn put(&mut self, token: Token) -> Result<(), Fault> {
        let written = bincode::serde::encode_into_std_write(token, &mut self.bytes, bincode::config::standard());
        written.map(drop).map_err(Fault::custom)
    }

    fn nested<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault::custom(format_args!("a value is nested over {MAX_DEPTH} levels deep")));
        }
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    fn open(&mut self, token: Token) -> Result<Compound<'_>, Fault> {
        let start = self.bytes.len();
        self.put(token)?;
        let list_start = (token == Token::List).then_some(start);
        Ok(Compound { writer: self, list_start, is_variant: false })
    }

    fn open_variant(&mut self, name: &str, token: Token) -> Result<Compound<'_>, Fault> {
        self.put(Token::Map)?;
        self.put(Token::Text(name))?;
        self.depth += 1;
        Ok(Compound { is_variant: true, ..self.open(token)? })
    }

    /// The values of the list that began at `start`, if all are bytes.
    fn byte_list(&self, start: usize) -> Option<Vec<u8>> {
        let (tokens, []) = self.bytes.get(start + 1..)?.as_chunks() else { return None };
        tokens.iter().map(|&[tag, byte]| (tag == BYTE_TAG).then_some(byte)).collect()
    }
}

/// A list or a map that has begun.
struct Compound<'w> {
    writer: &'w mut Writer,
    list_start: Option<usize>,
    is_variant: bool,
}

impl Compound<'_> {
    fn close(self) -> Result<(), Fault> {
        let Self { writer, list_start, is_variant } = self;
        if let Some(start) = list_start
            && let Some(bytes) = writer.byte_list(start)
        {
            writer.bytes.truncate(start);
            writer.put(Token::ByteList(&bytes))?;
        } else {
            writer.put(Token::End)?;
        }
        if is_variant {
            writer.depth -= 1;
            writer.put(Token::End)?;
        }
        Ok(())
    }
}

macro_rules! leaves {
    ($($token:ident: $($method:ident($type:ty))*;)*) => {$($(
        fn $method(self, value: $type) -> Result<(), Fault> {
            self.put(Token::$token(value.into()))
        }
    )*)*};
}

impl<'w> Serializer for &'w mut Writer {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Compound<'w>;
    type SerializeTuple = Compound<'w>;
    type SerializeTupleStruct = Compound<'w>;
    type SerializeTupleVariant = Compound<'w>;
    type SerializeMap = Compound<'w>;
    type SerializeStruct = Compound<'w>;
    type SerializeStructVariant = Compound<'w>;

    leaves! {
        Byte: serialize_u8(u8);
        Unsigned: serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128);
        Signed: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128);
        F32: serialize_f32(f32);
        F64: serialize_f64(f64);
        Bool: serialize_bool(bool);
        Text: serialize_str(&str);
        Bytes: serialize_bytes(&[u8]);
    }

    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_none(self) -> Result<(), Fault> {
        self.put(Token::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        self.put(Token::Some)?;
        self.nested(value)
    }

    fn serialize_unit(self) -> Result<(), Fault> {
        if self.bytes.is_empty() { Ok(()) } else { self.put(Token::Unit) }
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<(), Fault> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), Fault> {
        self.nested(value)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, name: &str, value: &T) -> Result<(), Fault>
    where
        T: Serialize + ?Sized,
    {
        self.collect_map([(name, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'w>, Fault> {
        self.open(Token::List)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'w>, Fault> {
        self.open(Token::List)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Compound<'w>, Fault> {
        self.open(Token::List)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, _: usize) -> Result<Compound<'w>, Fault> {
        self.open_variant(name, Token::List)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'w>, Fault> {
        self.open(Token::Map)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Compound<'w>, Fault> {
        self.open(Token::Map)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, name: &str, _: usize) -> Result<Compound<'w>, Fault> {
        self.open_variant(name, Token::Map)
    }
}

/// Each method writes its arguments in order: a field's name, if it has one, and then the value.
macro_rules! compounds {
    ($($trait:ident: $($method:ident($($name:ident)?))*;)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Fault;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                $(self.writer.nested($name)?;)?
                self.writer.nested(value)
            })*

            fn end(self) -> Result<(), Fault> {
                self.close()
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(name);
    SerializeStructVariant: serialize_field(name);
}
