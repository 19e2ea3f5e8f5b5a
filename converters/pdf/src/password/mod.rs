//! The passwords that may open an encrypted PDF, given one as text.
//!
//! hayro tries a password as UTF-8 and, before AES-256, only as the user's. lopdf cannot help: it
//! asks the kernel for random bytes when it checks one.

mod decrypt;

use hayro::hayro_syntax::object::{self, Dict, FromBytes, ObjRef};
use lopdf::encryption::crypt_filters::{CryptFilter, Rc4CryptFilter};
use md5::{Digest, Md5};
use memchr::memmem;
use unicode_normalization::UnicodeNormalization;

pub(super) use self::decrypt::decrypt;

/// What a short password is filled up with: ISO 32000-2, 7.6.4.3.2.
const PADDING: &[u8; 32] = b"\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\
                             \x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a";
/// The trailer's key for the security handler, and a name of the same length that means nothing.
const KEY: &str = "/Encrypt";
const HIDDEN_KEY: &str = "/Handler";

/// What to try once `given` has failed as it stands, ending with no password at all.
pub(super) fn alternatives(given: &str, file: &[u8]) -> Vec<Vec<u8>> {
    let normal: String = given.nfkc().collect();
    let one_byte: Option<Vec<u8>> = normal.chars().map(pdf_doc_code).collect();
    let mut passwords: Vec<_> = one_byte.into_iter().chain([normal.into_bytes()]).collect();
    passwords.dedup();
    if let Some(handler) = handler(file) {
        let users: Vec<_> = passwords.iter().filter_map(|owner| user_password(owner, &handler)).collect();
        passwords.extend(users);
    }
    // A batch may give one password for all its files, of which this one needs none.
    passwords.push(Vec::new());
    passwords.retain(|password| password != given.as_bytes());
    passwords
}

fn pdf_doc_code(char: char) -> Option<u8> {
    (b' '..=u8::MAX).find(|code| super::object::decode_text(&[*code]).starts_with(char))
}

/// The dictionary of the standard security handler, which is never itself packed or encrypted.
pub(super) fn handler(file: &[u8]) -> Option<Dict<'_>> {
    dicts_around(file, "/Standard").find(|dict| dict.contains_key("O") && dict.contains_key("U"))
}

/// The dictionaries that may hold `name`, from the end of the file back.
fn dicts_around<'f>(file: &'f [u8], name: &'static str) -> impl Iterator<Item = Dict<'f>> {
    /// Other dictionaries may open inside it, before the name.
    const MAX_INNER: usize = 8;
    const MAX_BYTES: usize = 4096;
    memmem::rfind_iter(file, name).flat_map(move |at| {
        let from = at.saturating_sub(MAX_BYTES);
        let starts = memmem::rfind_iter(&file[from..at], "<<").take(MAX_INNER);
        starts.filter_map(move |start| Dict::from_bytes(&file[from + start..file.len().min(at + MAX_BYTES)]))
    })
}

/// Whether the file's strings and streams are in the clear, so that only attachments can be encrypted.
pub(super) fn spares_the_pages(file: &[u8]) -> bool {
    let has_crypt_filters = |dict: &Dict| dict.contains_key("Filter") && dict.get::<u8>("V").is_some_and(|v| v >= 4);
    let handler = handler(file).or_else(|| dicts_around(file, "/EFF").find(has_crypt_filters));
    handler
        .filter(has_crypt_filters)
        .is_some_and(|handler| ["StmF", "StrF"].iter().all(|key| matches!(method(&handler, key).as_str(), "" | "None")))
}

/// The name of the cipher that the crypt filter under `key` uses; empty for the identity filter.
fn method(handler: &Dict, key: &str) -> String {
    use super::object::{dict, name};
    name(&dict(&dict(handler, "CF"), &name(handler, key)), "CFM")
}

/// A copy of `file` that does not say that it is encrypted.
pub(super) fn without_handler(file: &[u8]) -> Vec<u8> {
    let mut copy = file.to_vec();
    for at in memmem::find_iter(file, KEY) {
        let value = file[at + KEY.len()..].trim_ascii_start();
        if value.starts_with(b"<<") || ObjRef::from_bytes(value).is_some() {
            copy[at..at + KEY.len()].copy_from_slice(HIDDEN_KEY.as_bytes());
        }
    }
    copy
}

/// The length of the file's key in bytes, and how often hashes and RC4 are repeated. `None` for AES-256.
fn strength(handler: &Dict) -> Option<(usize, u8, u8)> {
    match handler.get::<u8>("R")? {
        2 => Some((5, 0, 1)),
        3 => Some(((handler.get::<usize>("Length").unwrap_or(40) / 8).clamp(5, 16), 50, 20)),
        4 => Some((16, 50, 20)),
        _ => None,
    }
}

fn padded(password: &[u8]) -> Vec<u8> {
    password.iter().chain(PADDING).copied().take(PADDING.len()).collect()
}

/// Undoes `rounds` of RC4, each with its own variant of `key`.
fn unseal(sealed: &[u8], key: &[u8], rounds: u8) -> Option<Vec<u8>> {
    (0..rounds).rev().try_fold(sealed.to_vec(), |sealed, round| {
        let key: Vec<_> = key.iter().map(|byte| byte ^ round).collect();
        Rc4CryptFilter.decrypt(&key, &sealed).ok()
    })
}

/// The user's password, which the file keeps encrypted under the owner's: algorithm 7 of the standard.
fn user_password(owner: &[u8], handler: &Dict) -> Option<Vec<u8>> {
    let (key_bytes, hashes, rounds) = strength(handler)?;
    let hash = (0..hashes).fold(Md5::digest(padded(owner)), |hash, _| Md5::digest(hash));
    let sealed = handler.get::<object::String>("O")?;
    let mut password = unseal(sealed.as_bytes().get(..PADDING.len())?, &hash[..key_bytes], rounds)?;
    let len = (0..password.len()).find(|len| PADDING.starts_with(&password[*len..]));
    // A wrong password gives noise, which has no padding and nearly always a control character.
    if len.is_none() && password.iter().any(|byte| *byte < b' ') {
        return None;
    }
    password.truncate(len.unwrap_or(PADDING.len()));
    Some(password)
}
