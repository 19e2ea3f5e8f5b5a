//! Several outputs in one body, behind a JSON manifest.

use std::io::{self, Write};
use std::str::FromStr;

use glovebox::{Converted, Error, Facts, Helper, Output, Placeholders, Removed, Warning};
use serde::Serialize;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::body::Parts;
use super::headers;
use crate::terms::usage;

const MANIFEST: &str = "manifest.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Package {
    Zip,
    /// `multipart/form-data`, which `fetch` and most web frameworks can read.
    Form,
    /// The same parts as `multipart/mixed`.
    Mixed,
}

impl FromStr for Package {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "zip" => Ok(Self::Zip),
            "multipart" => Ok(Self::Form),
            _ => Err(usage(format_args!("invalid value `{text:.80}` for `package`: expected zip or multipart"))),
        }
    }
}

/// The first file in a ZIP or multipart answer.
#[derive(Serialize, utoipa::ToSchema)]
pub(super) struct Manifest<'a> {
    /// The files that follow.
    outputs: Vec<Entry<'a>>,
    /// What the input is.
    facts: &'a Facts,
    /// What was wrong with it, short of failure.
    warnings: &'a [Warning],
    /// What the input had and a PDF made from it lacks.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    removed: &'a [Removed],
    /// The helpers that ran.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    helpers: &'a [Helper],
    /// Present if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    placeholders: Option<&'a Placeholders>,
}

/// One file of a ZIP or multipart answer.
#[derive(Serialize, utoipa::ToSchema)]
struct Entry<'a> {
    /// The name of its entry or part.
    name: String,
    #[serde(flatten)]
    output: &'a Output,
}

impl<'a> Manifest<'a> {
    pub fn new(converted: &'a Converted, stem: &str) -> Self {
        let Converted { outputs, facts, warnings, removed, helpers, placeholders, .. } = converted;
        let outputs = outputs.iter().map(|output| Entry { name: converted.file_name(output, stem), output }).collect();
        Self { outputs, facts, warnings, removed, helpers, placeholders: placeholders.as_ref() }
    }

    /// The files are stored as they are: each is compressed already.
    pub fn write_zip(&self, sink: &Parts) -> io::Result<()> {
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let mut zip = ZipWriter::new(sink);
        zip.start_file(MANIFEST, stored)?;
        zip.write_all(&serde_json::to_vec_pretty(self)?)?;
        for Entry { name, output } in &self.outputs {
            zip.start_file(name, stored.large_file(output.bytes >= u32::MAX.into()))?;
            sink.push_through(output.content(), &mut zip)?;
        }
        zip.finish()?.flush()
    }

    /// `boundary` is random and made after the files, so that no file can hold it.
    pub fn write_parts(&self, package: Package, boundary: &str, mut sink: &Parts) -> io::Result<()> {
        let head = |field: &str, name: &str, media_type: &str| {
            let disposition = match package {
                Package::Form => format!("form-data; name=\"{field}\"; filename=\"{name}\""),
                _ => headers::disposition("attachment", name),
            };
            format!("--{boundary}\r\nContent-Disposition: {disposition}\r\nContent-Type: {media_type}\r\n\r\n")
        };
        write!(sink, "{}{}\r\n", head("manifest", MANIFEST, "application/json"), serde_json::to_string(self)?)?;
        for Entry { name, output } in &self.outputs {
            sink.write_all(head("file", name, output.format.media_type()).as_bytes())?;
            sink.push(output.content());
            sink.write_all(b"\r\n")?;
        }
        write!(sink, "--{boundary}--\r\n")
    }
}
