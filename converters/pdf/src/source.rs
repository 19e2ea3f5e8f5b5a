//! Opens a PDF's bytes: junk before the header, a wrong table of objects, and passwords.

use std::sync::Arc;

use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::Failure;
use hayro::hayro_syntax::object::{Dict, FromBytes, ObjRef};
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use memchr::memmem;

use super::password;

/// The bytes of a PDF, and what is known to open them.
pub(super) struct Source {
    bytes: Arc<Vec<u8>>,
    password: String,
    /// A copy that needs no password, of a file that hayro cannot open with one.
    unlocked: Option<Arc<Vec<u8>>>,
}

impl Source {
    pub fn open(cx: &Context) -> Result<(Self, Pdf), Failure> {
        let mut bytes = cx.input().into_vec()?;
        align(&mut bytes, cx);
        let given = cx.opening.password.as_deref().unwrap_or_default();
        let source = Self { bytes: Arc::new(bytes), password: given.into(), unlocked: None };
        match source.parse() {
            Ok(pdf) => Ok((source, pdf)),
            Err(failure) if source.names_encryption() => source.unlock().ok_or(failure),
            Err(failure) => Err(failure),
        }
    }

    /// Tries the other ways to open a file that the password as given does not.
    fn unlock(&self) -> Option<(Self, Pdf)> {
        let open = |password: String, unlocked: Option<Vec<u8>>| {
            let other = Self { bytes: self.bytes.clone(), password, unlocked: unlocked.map(Arc::new) };
            other.parse().ok().map(|pdf| (other, pdf))
        };
        if password::spares_the_pages(&self.bytes) {
            return open(String::new(), Some(password::without_handler(&self.bytes)));
        }
        password::handler(&self.bytes)?;
        let mut not_text = Vec::new();
        for password in password::alternatives(&self.password, &self.bytes) {
            match String::from_utf8(password).map(|text| open(text, None)) {
                Ok(Some(opened)) => return Some(opened),
                Ok(None) => {}
                Err(error) => not_text.push(error.into_bytes()),
            }
        }
        open(String::new(), Some(password::decrypt(&self.bytes, &not_text)?))
    }

    pub fn parse(&self) -> Result<Pdf, Failure> {
        let bytes = self.unlocked.as_ref().unwrap_or(&self.bytes);
        Pdf::new_with_password(bytes.clone(), &self.password).map_err(|error| self.explain(error))
    }

    /// The file as lopdf reads it, if it can without decrypting.
    pub fn load(&self) -> Option<lopdf::Document> {
        (!self.names_encryption()).then(|| lopdf::Document::load_mem(&self.bytes).ok()).flatten()
    }

    pub fn is_encrypted(&self) -> bool {
        self.names_encryption() && password::handler(&self.bytes).is_some()
    }

    fn names_encryption(&self) -> bool {
        memmem::find(&self.bytes, b"/Encrypt").is_some()
    }

    /// The information dictionary, to which hayro keeps no way.
    pub fn info<'a>(&self, pdf: &'a Pdf) -> Option<Dict<'a>> {
        const KEY: &str = "/Info";
        let reference = |at: usize| ObjRef::from_bytes(self.bytes[at + KEY.len()..].trim_ascii_start());
        pdf.xref().get(memmem::rfind_iter(&self.bytes, KEY).find_map(reference)?.into())
    }

    fn explain(&self, error: LoadPdfError) -> Failure {
        let locked = match error {
            LoadPdfError::Decryption(DecryptionError::UnsupportedAlgorithm) => {
                return Failure::unsupported("the PDF is encrypted with a certificate or DRM, not with a password");
            }
            LoadPdfError::Decryption(error) => error == DecryptionError::PasswordProtected,
            // When it has to rebuild the table of objects, hayro does not say why it failed.
            LoadPdfError::Invalid => self.is_encrypted(),
        };
        match (locked, self.password.is_empty()) {
            (true, true) => Failure::password("the PDF is encrypted and needs a password"),
            (true, false) => Failure::password("the password does not open the PDF"),
            (false, _) => Failure::corrupt("the PDF is damaged or cut short: its pages cannot be found"),
        }
    }
}

/// Drops junk before the header if offsets count from there, and warns if they fit neither way.
fn align(bytes: &mut Vec<u8>, cx: &Context) {
    let table = table_offset(bytes);
    let counts_from = |start: usize| table.and_then(|at| bytes.get(start.checked_add(at)?..)).is_some_and(starts_table);
    let header = memmem::find(bytes, b"%PDF-").unwrap_or(0);
    if header > 0 && counts_from(header) {
        cx.warn(WarningKind::Repaired, &format!("{header} bytes before the PDF's header were skipped"));
    } else if counts_from(0) {
        return;
    } else {
        cx.warn(WarningKind::Repaired, "the PDF's table of objects is missing or misplaced, and was rebuilt");
    }
    bytes.drain(..header);
}

/// The number after the last `startxref`.
fn table_offset(bytes: &[u8]) -> Option<usize> {
    const KEYWORD: &[u8] = b"startxref";
    let rest = bytes[memmem::rfind(bytes, KEYWORD)? + KEYWORD.len()..].trim_ascii_start();
    str::from_utf8(rest.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
}

/// Whether `bytes` start with `xref`, or with an object, which may be a table as a stream.
fn starts_table(bytes: &[u8]) -> bool {
    let numbers = bytes.iter().take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace()).count();
    bytes.trim_ascii_start().starts_with(b"xref") || (numbers >= 4 && bytes[numbers..].starts_with(b"obj"))
}
