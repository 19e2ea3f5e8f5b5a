//! The names of a job's output files. A worker chooses them, and the host may use them as paths.
//!
//! An honest worker runs this check too, so that a bad name in an archive is the file's fault and not a lie.

use std::collections::BTreeMap;
use std::fmt;

use crate::{clip, steers};

/// Longest name, in bytes.
pub const MAX_NAME: usize = 1024;
/// Longest part between two slashes: what file systems take.
const MAX_PART: usize = 255;
/// Most parts. Each is a folder to look up.
const MAX_PARTS: usize = 64;

/// A relative path that stays beneath any folder that it is joined to, and is safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileName(String);

impl FileName {
    /// The name, with `/` between folders.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folders on the way to the file, outermost first: `a` and `a/b` for `a/b/c`.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.match_indices('/').filter_map(|(end, _)| self.0.get(..end))
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The files that a job has created, and the folders that their names imply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileTree {
    entries: BTreeMap<String, Entry>,
    files: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Entry {
    File,
    Folder,
}

impl FileTree {
    /// Adds a file and returns its number, or says what is wrong with its name.
    pub fn create(&mut self, name: &str) -> Result<(u32, FileName), String> {
        let refuse = |fault| Err(format!("the file name `{}` {fault}", clip(name, 200)));
        if let Some(fault) = fault_of(name) {
            return refuse(fault);
        }
        let name = FileName(name.to_owned());
        if self.entries.contains_key(name.as_str()) {
            return refuse("is taken");
        }
        if name.folders().any(|folder| self.entries.get(folder) == Some(&Entry::File)) {
            return refuse("leads through another file");
        }
        self.entries.extend(name.folders().map(|folder| (folder.to_owned(), Entry::Folder)));
        self.entries.insert(name.to_string(), Entry::File);
        let number = self.files;
        self.files = number.saturating_add(1);
        Ok((number, name))
    }

    pub(crate) fn has_file(&self, number: u32) -> bool {
        number < self.files
    }

    /// Files and folders together.
    pub(crate) fn entries(&self) -> u64 {
        self.entries.len() as u64
    }
}

fn fault_of(name: &str) -> Option<&'static str> {
    let mut parts = name.split('/');
    if name.len() > MAX_NAME || parts.clone().count() > MAX_PARTS || parts.clone().any(|part| part.len() > MAX_PART) {
        Some("is too long")
    } else if parts.any(|part| matches!(part, "" | "." | "..")) {
        Some("is not a plain relative path")
    } else if name.chars().any(|c| steers(c) || c == '\\') {
        // Windows takes a backslash for a slash, should the files be copied there.
        Some("has a control character or a backslash")
    } else {
        None
    }
}
