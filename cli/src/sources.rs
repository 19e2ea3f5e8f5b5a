//! Turns the command's arguments into a list of inputs: files, the files below folders, and stdin.

use std::fmt::{self, Write as _};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use glovebox::{Error, Upload};
use walkdir::{DirEntry, WalkDir};

use crate::exclude::Exclude;
use crate::usage;

/// What a file is, under any of its names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

/// A path as text. Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub struct Shown<'a>(pub &'a Path);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.as_os_str().as_bytes().utf8_chunks() {
            f.write_str(chunk.valid())?;
            chunk.invalid().escape_ascii().try_for_each(|byte| f.write_char(byte.into()))?;
        }
        Ok(())
    }
}

/// One input.
pub struct Source {
    /// As the user would write it; `-` for stdin.
    pub path: PathBuf,
    /// The name to mirror in an output folder: its own, or its path below the folder given.
    pub name: PathBuf,
    /// Why a folder could not be listed. It counts as one failed input.
    unlisted: Option<Error>,
    /// The inputs that it stands for, if they become one PDF.
    parts: Vec<Source>,
}

impl Source {
    pub fn given(path: &Path) -> Self {
        let name = if is_dash(path) { "stdin".as_ref() } else { path.file_name().unwrap_or_default() };
        Self { path: path.into(), name: name.into(), unlisted: None, parts: Vec::new() }
    }

    /// All of `parts` as one input, which has the name of its `output`.
    pub fn combined(parts: Vec<Self>, output: &Path) -> Self {
        Self { parts, ..Self::given(output) }
    }

    pub fn upload(&self) -> Result<Upload, Error> {
        // By path, so that they are not all open at once.
        let part = |part: &Self| match is_dash(&part.path) || part.unlisted.is_some() {
            true => part.upload().map_err(|error| error.reworded(format_args!("{}: {error}", Shown(&part.path)))),
            false => Ok(Upload::from(&part.path)),
        };
        match self.parts.is_empty() {
            true => self.open().map(Upload::from),
            false => self.parts.iter().map(part).collect::<Result<Vec<_>, _>>().map(Upload::several),
        }
    }

    /// A message of the library's with the name of the part that it is about, in place of that part's number.
    pub fn name_part(&self, message: &str) -> String {
        let named = message.strip_prefix("file ").and_then(|rest| rest.split_once(": ")).and_then(|(number, rest)| {
            let part = self.parts.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
            Some(format!("{}: {rest}", Shown(&part.path)))
        });
        named.unwrap_or_else(|| message.to_owned())
    }

    fn open(&self) -> Result<File, Error> {
        if let Some(error) = &self.unlisted {
            return Err(error.clone());
        }
        let file = match is_dash(&self.path) {
            true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            false => File::open(&self.path),
        };
        file.map_err(|cause| Error::io("open it", cause))
    }

    pub fn id(&self) -> Option<FileId> {
        match is_dash(&self.path) {
            true => self.open().ok()?.metadata().ok().as_ref().map(FileId::of),
            false => FileId::at(&self.path),
        }
    }
}

/// Whether `path` stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The inputs that `arguments` name, in order. A walk does not enter the folder `output`, or a
/// second run would convert the results of the first.
pub fn collect(arguments: &[PathBuf], output: Option<&Path>, exclude: &Exclude) -> Result<Vec<Source>, Error> {
    if arguments.iter().filter(|path| is_dash(path)).count() > 1 {
        return Err(usage("stdin (`-`) can be read only once"));
    }
    let mut sources = Vec::new();
    for path in arguments {
        if !is_dash(path) && path.is_dir() {
            sources.extend(walk(path, output.and_then(FileId::at), exclude));
        } else if is_dash(path) || !exclude.matches(path.file_name().unwrap_or_default().as_ref()) {
            sources.push(Source::given(path));
        }
    }
    Ok(sources)
}

/// The files at any depth below `folder`, by name. Hidden names and links to folders are left out.
fn walk(folder: &Path, output: Option<FileId>, exclude: &Exclude) -> impl Iterator<Item = Source> {
    let wanted = move |entry: &DirEntry| {
        let hidden = entry.file_name().as_bytes().starts_with(b".");
        let is_output = output.is_some() && entry.file_type().is_dir() && FileId::at(entry.path()) == output;
        !hidden && !is_output && !exclude.matches(entry.path().strip_prefix(folder).unwrap_or(entry.path()))
    };
    let source = move |path: &Path, unlisted| {
        let name = path.strip_prefix(folder).unwrap_or(path).into();
        Source { path: path.into(), name, unlisted, parts: Vec::new() }
    };
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(wanted);
    entries.filter_map(move |entry| match entry {
        Ok(entry) => entry.path().is_file().then(|| source(entry.path(), None)),
        Err(error) => {
            let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
            Some(source(error.path().unwrap_or(folder), Some(Error::io("list it", cause))))
        }
    })
}
