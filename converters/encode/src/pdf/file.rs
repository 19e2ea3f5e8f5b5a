//! A PDF's objects and cross-reference table, written as they come. Only their offsets are kept.
//!
//! No text of a user's is ever spelled into the syntax: it goes in as hexadecimal codes.

use std::fmt;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;

/// The comment of high bytes tells programs that the file is binary.
const HEADER: &[u8] = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n";
/// An entry of the table has ten digits.
const MAX_OFFSET: u64 = 9_999_999_999;

/// An object's number. It prints as a reference.
#[derive(Clone, Copy)]
pub(super) struct Id(usize);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} 0 R", self.0)
    }
}

#[derive(Default)]
pub(super) struct File {
    offsets: Vec<u64>,
    written: u64,
}

impl File {
    /// A number for an object that others refer to before it is written.
    pub fn reserve(&mut self) -> Id {
        self.offsets.push(0);
        Id(self.offsets.len())
    }

    /// Writes the dictionary of a reserved number.
    pub fn define(&mut self, out: &mut dyn Write, id: Id, entries: &str) -> io::Result<()> {
        self.object(out, id, &[format!("<<{entries}>>").as_bytes()])
    }

    /// Writes the array of a reserved number.
    pub fn define_list(&mut self, out: &mut dyn Write, id: Id, items: &[Id]) -> io::Result<()> {
        let items: String = items.iter().map(|item| format!("{item}\n")).collect();
        self.object(out, id, &[b"[", items.as_bytes(), b"]"])
    }

    pub fn dictionary(&mut self, out: &mut dyn Write, entries: &str) -> io::Result<Id> {
        let id = self.reserve();
        self.define(out, id, entries).map(|()| id)
    }

    /// A stream whose `entries` name the filter that `data` has been through.
    pub fn stream(&mut self, out: &mut dyn Write, entries: &str, data: &[u8]) -> io::Result<Id> {
        let (id, head) = (self.reserve(), format!("<<{entries}/Length {}>>\nstream\n", data.len()));
        self.object(out, id, &[head.as_bytes(), data, b"\nendstream"]).map(|()| id)
    }

    pub fn deflated(&mut self, out: &mut dyn Write, entries: &str, data: &[u8]) -> io::Result<Id> {
        let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
        zlib.write_all(data)?;
        self.stream(out, &format!("{entries}/Filter/FlateDecode"), &zlib.finish()?)
    }

    fn object(&mut self, out: &mut dyn Write, id: Id, parts: &[&[u8]]) -> io::Result<()> {
        if self.written == 0 {
            self.put(out, HEADER)?;
        }
        if self.written > MAX_OFFSET {
            return Err(io::Error::other("a PDF cannot be larger than 10 GB"));
        }
        self.offsets[id.0 - 1] = self.written;
        self.put(out, format!("{} 0 obj\n", id.0).as_bytes())?;
        parts.iter().try_for_each(|part| self.put(out, part))?;
        self.put(out, b"\nendobj\n")
    }

    fn put(&mut self, out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        out.write_all(bytes)
    }

    pub fn finish(self, out: &mut dyn Write, catalog: Id) -> io::Result<()> {
        let size = self.offsets.len() + 1;
        write!(out, "xref\n0 {size}\n0000000000 65535 f \n")?;
        self.offsets.iter().try_for_each(|offset| writeln!(out, "{offset:010} 00000 n "))?;
        writeln!(out, "trailer\n<</Size {size}/Root {catalog}>>\nstartxref\n{}\n%%EOF", self.written)
    }
}

/// The inside of a hexadecimal string.
pub(super) fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02X}")).collect()
}

pub(super) fn deflater(effort: u8) -> ZlibEncoder<Vec<u8>> {
    ZlibEncoder::new(Vec::new(), Compression::new((u32::from(effort) + 1).min(9)))
}
