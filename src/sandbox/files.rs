//! A task's named outputs: kept as they arrive, and saved so that none can leave its folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use super::FileName;
use super::call::unwritable;
use crate::upload::STEP;
use crate::{Error, Result, Spool, Spooled};

/// A job's named outputs, in the order that they were created. It dereferences to a slice.
#[derive(Clone, Debug)]
pub struct Files(Vec<NamedFile>);

/// What a task wrote to one `job.file(name)`.
#[derive(Clone, Debug)]
pub struct NamedFile {
    name: FileName,
    /// All of the job's files.
    spooled: Spooled,
    /// Where this one lies in them.
    ranges: Vec<Range<u64>>,
}

impl NamedFile {
    /// A relative path with no `..`, no control character and no backslash.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// How many bytes it has.
    pub fn size(&self) -> u64 {
        self.ranges.iter().map(|range| range.end - range.start).sum()
    }

    /// Reads it from the start.
    pub fn reader(&self) -> impl Read + Send + use<> {
        self.spooled.reader_of(self.ranges.clone())
    }

    /// All its bytes.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        crate::spool::read_back(self.reader())
    }
}

impl Files {
    /// The file of this name.
    pub fn named(&self, name: &str) -> Option<&NamedFile> {
        self.iter().find(|file| file.name() == name)
    }

    /// Writes the files beneath `folder`, which is made if need be.
    ///
    /// Each file and each folder in a name is new: nothing is replaced, and no link is followed. A worker chose
    /// the names, so give it a folder of its own.
    ///
    /// # Errors
    ///
    /// `io`, also if a name is taken. What had been written beneath `folder` is then removed.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(|why| Error::io(format_args!("make {}", folder.display()), why))?;
        let mut saver = Saver { root: folder, folders: HashSet::new(), made: Vec::new() };
        for file in self {
            if let Err(why) = saver.save(file) {
                saver.undo();
                return Err(Error::io(format_args!("write {}", folder.join(file.name()).display()), why));
            }
        }
        Ok(())
    }
}

impl Deref for Files {
    type Target = [NamedFile];

    fn deref(&self) -> &[NamedFile] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Files {
    type Item = &'a NamedFile;
    type IntoIter = std::slice::Iter<'a, NamedFile>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

struct Saver<'a> {
    root: &'a Path,
    /// The folders that this has made, which alone may be entered.
    folders: HashSet<&'a str>,
    made: Vec<PathBuf>,
}

impl<'a> Saver<'a> {
    fn save(&mut self, file: &'a NamedFile) -> io::Result<()> {
        for folder in file.name.folders() {
            if self.folders.insert(folder) {
                let path = self.root.join(folder);
                fs::create_dir(&path)?;
                self.made.push(path);
            }
        }
        let path = self.root.join(file.name());
        let mut target = File::create_new(&path)?;
        self.made.push(path);
        io::copy(&mut io::BufReader::with_capacity(STEP, file.reader()), &mut target).map(drop)
    }

    fn undo(self) {
        for path in self.made.iter().rev() {
            // The first error is the one to report.
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }
}

/// Keeps a job's files in one spool, so that thousands of them take one descriptor.
pub(super) struct FileSpool {
    spool: Spool,
    len: u64,
    files: Vec<(FileName, Vec<Range<u64>>)>,
}

impl FileSpool {
    pub fn new(spool: Spool) -> Self {
        Self { spool, len: 0, files: Vec::new() }
    }

    pub fn create(&mut self, name: FileName) {
        self.files.push((name, Vec::new()));
    }

    pub fn append(&mut self, file: u32, data: &[u8]) -> Result<()> {
        self.spool.write_all(data).map_err(unwritable)?;
        let start = self.len;
        self.len += data.len() as u64;
        // The monitor has seen that the file exists.
        let (_, ranges) = &mut self.files[file as usize];
        match ranges.last_mut() {
            Some(last) if last.end == start => last.end = self.len,
            _ => ranges.push(start..self.len),
        }
        Ok(())
    }

    pub fn finish(self) -> Files {
        let spooled = self.spool.finish();
        Files(
            self.files.into_iter().map(|(name, ranges)| NamedFile { name, spooled: spooled.clone(), ranges }).collect(),
        )
    }
}
