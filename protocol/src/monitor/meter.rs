//! Counts what one worker sends, opens and creates, and keeps its reads within what it was given.

use crate::files::{FileName, FileTree};
use crate::message::{FromWorker, MAX_READ};
use crate::{Budget, Error, ErrorKind, Limit};

/// Most resources that one worker may ask for and get.
pub const MAX_RESOURCES: usize = 16_384;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Meter {
    max_messages: u64,
    pub max_output: u64,
    max_files: u64,
    messages: u64,
    output: u64,
    /// The length that the worker was told for the input, and then for each resource.
    sources: Vec<u64>,
    files: FileTree,
}

impl Meter {
    pub fn new(budget: &Budget, input_len: u64) -> Self {
        let Budget { max_messages, max_output, max_files, .. } = *budget;
        let files = FileTree::default();
        Self { max_messages, max_output, max_files, messages: 0, output: 0, sources: vec![input_len], files }
    }

    /// Counts a message that has `bulk_len` bytes behind it.
    pub fn count(&mut self, message: &FromWorker, bulk_len: usize) -> Result<(), Error> {
        let Self { max_messages, max_output, .. } = *self;
        if *message != FromWorker::Ready {
            self.messages = self.messages.saturating_add(1);
        }
        if let FromWorker::Piece { .. } | FromWorker::Append { .. } = message {
            self.output = self.output.saturating_add(bulk_len as u64);
        }
        if self.messages > max_messages {
            let why = format_args!("the worker sent more than {max_messages} messages");
            return Err(Error::new(ErrorKind::Limit, why));
        }
        if self.output > max_output {
            return Err(Error::over(Limit::Output, format_args!("the output is over the limit of {max_output} bytes")));
        }
        if matches!(message, FromWorker::Append { file } if !self.files.has_file(*file)) {
            return Err(Error::broken_protocol("no such file"));
        }
        if matches!(message, FromWorker::Open(_)) && self.sources.len() > MAX_RESOURCES {
            return Err(Error::new(ErrorKind::Limit, format_args!("the worker opened over {MAX_RESOURCES} resources")));
        }
        Ok(())
    }

    /// Adds a resource of `len` bytes, and returns its number.
    pub fn add_source(&mut self, len: u64) -> u32 {
        let source = self.sources.len() as u32;
        self.sources.push(len);
        source
    }

    /// Adds an output file.
    pub fn create(&mut self, name: &str) -> Result<FileName, Error> {
        let (_, name) = self.files.create(name).map_err(Error::broken_protocol)?;
        let max_files = self.max_files;
        if self.files.entries() > max_files {
            return Err(Error::over(Limit::Files, format_args!("the output has over {max_files} files and folders")));
        }
        Ok(name)
    }

    /// The offset and length of the part of a range that lies within its source and may be sent at once.
    pub fn range(&self, source: u32, offset: u64, len: u32) -> Result<(u64, usize), Error> {
        let end = *self.sources.get(source as usize).ok_or_else(|| Error::broken_protocol("no such source"))?;
        let offset = offset.min(end);
        let len = (end - offset).min(len.min(MAX_READ).into());
        Ok((offset, len as usize))
    }
}
