//! Decrypts a file whose password is not UTF-8, as one with an accent is before AES-256. hayro takes
//! only text for a password, so it is given a decrypted copy.

use hayro::hayro_syntax::object::{self as theirs, Dict};
use lopdf::encryption::crypt_filters::{Aes128CryptFilter, CryptFilter, IdentityCryptFilter, Rc4CryptFilter};
use lopdf::xref::XrefEntry;
use lopdf::{Dictionary, Document, LoadOptions, Object, ObjectId, ObjectStream};
use md5::{Digest, Md5};

use super::{PADDING, handler, method, padded, strength, unseal, without_handler};

/// What an object stream's type is changed to while it is encrypted, so that lopdf does not unpack it.
const SEALED: &str = "SealedObjStm";

/// The file in the clear, if one of `passwords` is its user's. Its objects keep their numbers.
pub fn decrypt(file: &[u8], passwords: &[Vec<u8>]) -> Option<Vec<u8>> {
    let handler = handler(file).filter(|handler| !passwords.is_empty() && strength(handler).is_some())?;
    let options = LoadOptions { filter: Some(seal), ..LoadOptions::default() };
    let mut document = Document::load_mem_with_options(&without_handler(file), options).ok()?;
    let ids = document.trailer.get_deref(b"ID", &document).and_then(Object::as_array).ok();
    let id = ids.and_then(|ids| ids.first()?.as_str().ok()).unwrap_or_default();
    let key = passwords.iter().find_map(|password| file_key(password, &handler, id))?;
    let ciphers = Ciphers { key, streams: cipher(&handler, "StmF"), strings: cipher(&handler, "StrF"), handler };
    document.objects.iter_mut().for_each(|(id, object)| ciphers.decrypt(*id, object));
    unpack(&mut document);

    let mut clear = Document::with_version(document.version);
    clear.max_id = document.objects.keys().next_back()?.0;
    clear.objects = document.objects;
    clear.trailer = document.trailer.into_iter().filter(|(key, _)| matches!(&key[..], b"Root" | b"Info")).collect();
    let mut bytes = Vec::new();
    clear.save_to(&mut bytes).ok()?;
    Some(bytes)
}

fn seal(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    if let Object::Stream(stream) = object
        && stream.dict.has_type(b"ObjStm")
    {
        stream.dict.set("Type", SEALED);
    }
    Some((id, object.clone()))
}

/// Replaces each object stream with those of its objects that no update has replaced.
fn unpack(document: &mut Document) {
    let is_sealed = |object: &Object| object.as_stream().is_ok_and(|stream| stream.dict.has_type(SEALED.as_bytes()));
    let containers: Vec<_> = document.objects.extract_if(.., |_, object| is_sealed(object)).collect();
    for ((number, _), stream) in containers.into_iter().rev() {
        let Ok(packed) = stream.as_stream().and_then(ObjectStream::new) else { continue };
        for (id, object) in packed.objects {
            let entry = document.reference_table.get(id.0);
            if !matches!(entry, Some(XrefEntry::Compressed { container, .. }) if *container != number) {
                document.objects.entry(id).or_insert(object);
            }
        }
    }
}

/// The key that `password` gives, if it is the right one: algorithms 2 and 6 of the standard.
fn file_key(password: &[u8], handler: &Dict, id: &[u8]) -> Option<Vec<u8>> {
    let (key_bytes, hashes, rounds) = strength(handler)?;
    let string = |key: &str| Some(handler.get::<theirs::String>(key)?.as_bytes().to_vec());
    let permissions = (handler.get::<i64>("P")? as u32).to_le_bytes();
    let revision = handler.get::<u8>("R")?;
    let clear_metadata: &[u8] = if revision >= 4 && !encrypts_metadata(handler) { &[0xff; 4] } else { &[] };
    let first = Md5::digest([&padded(password)[..], &string("O")?, &permissions, id, clear_metadata].concat());
    let key = (0..hashes).fold(first, |hash, _| Md5::digest(&hash[..key_bytes]))[..key_bytes].to_vec();
    let expected = if revision == 2 { PADDING.to_vec() } else { Md5::digest([&PADDING[..], id].concat()).to_vec() };
    (unseal(string("U")?.get(..expected.len())?, &key, rounds)? == expected).then_some(key)
}

fn encrypts_metadata(handler: &Dict) -> bool {
    handler.get("EncryptMetadata") != Some(false)
}

fn cipher(handler: &Dict, key: &str) -> &'static dyn CryptFilter {
    match method(handler, key).as_str() {
        _ if handler.get::<u8>("V") < Some(4) => &Rc4CryptFilter,
        "V2" => &Rc4CryptFilter,
        "AESV2" => &Aes128CryptFilter,
        _ => &IdentityCryptFilter,
    }
}

struct Ciphers<'f> {
    handler: Dict<'f>,
    key: Vec<u8>,
    streams: &'static dyn CryptFilter,
    strings: &'static dyn CryptFilter,
}

impl Ciphers<'_> {
    /// Decrypts all or part of the object `id`. What cannot be decrypted is emptied, and so found to be lost.
    fn decrypt(&self, id: ObjectId, object: &mut Object) {
        let plain = |cipher: &dyn CryptFilter, data: &[u8]| {
            cipher.compute_key(&self.key, id).and_then(|key| cipher.decrypt(&key, data)).unwrap_or_default()
        };
        match object {
            Object::String(bytes, _) => *bytes = plain(self.strings, bytes),
            Object::Array(items) => items.iter_mut().for_each(|item| self.decrypt(id, item)),
            Object::Dictionary(dict) => dict.iter_mut().for_each(|(_, value)| self.decrypt(id, value)),
            Object::Stream(stream) => {
                stream.dict.iter_mut().for_each(|(_, value)| self.decrypt(id, value));
                if !self.is_clear(&stream.dict) {
                    stream.set_content(plain(self.streams, &stream.content));
                }
            }
            _ => {}
        }
    }

    /// Whether a stream was left unencrypted. A crypt filter of its own is the identity, unless it names another.
    fn is_clear(&self, stream: &Dictionary) -> bool {
        let first = |key: &[u8]| match stream.get(key).ok()? {
            Object::Array(items) => items.first(),
            only => Some(only),
        };
        let has_own_filter = first(b"Filter").is_some_and(|filter| filter.as_name().is_ok_and(|name| name == b"Crypt"));
        let own_filter =
            first(b"DecodeParms").and_then(|parms| parms.as_dict().ok()?.get(b"Name").ok()?.as_name().ok());
        (has_own_filter && own_filter.is_none_or(|name| name == b"Identity"))
            || (stream.has_type(b"Metadata") && !encrypts_metadata(&self.handler))
    }
}
