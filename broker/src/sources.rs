//! The input and the resources that one worker reads, by the numbers that the monitor gave them.

use std::collections::VecDeque;

use glovebox_protocol::Error;

use crate::{Input, Resources};

/// How many resources stay open. A worker that reads an older one has it opened again, so a job
/// holds few descriptors however many fonts it asks for.
const OPEN_RESOURCES: usize = 8;

/// All that one worker can read.
pub struct Sources<'a> {
    /// Where its resources come from.
    pub granted: Option<&'a dyn Resources>,
    /// Source 0.
    input: Input,
    /// The names of sources 1 and up.
    names: Vec<String>,
    open: VecDeque<(u32, Input)>,
    scratch: Vec<u8>,
}

impl Sources<'_> {
    /// The input alone, until resources are granted.
    pub fn new(input: Input) -> Self {
        Self { granted: None, input, names: Vec::new(), open: VecDeque::new(), scratch: Vec::new() }
    }

    /// The length of the resource, if it is granted. It is then the next source.
    pub fn open(&mut self, name: String) -> Result<Option<u64>, Error> {
        let Some(resource) = self.find(&name) else { return Ok(None) };
        let len = resource.size()?;
        self.names.push(name);
        self.keep_open(self.names.len() as u32, resource);
        Ok(Some(len))
    }

    /// A range of a source. It is shorter if the source has shrunk or gone since it was opened.
    pub fn read(&mut self, source: u32, offset: u64, len: usize) -> Result<&[u8], Error> {
        let Some(index) = (source as usize).checked_sub(1) else {
            return self.input.range(offset, len, &mut self.scratch);
        };
        let is_open = self.open.iter().any(|(number, _)| *number == source);
        if !is_open && let Some(resource) = self.names.get(index).and_then(|name| self.find(name)) {
            self.keep_open(source, resource);
        }
        match self.open.iter().find(|(number, _)| *number == source) {
            Some((_, resource)) => resource.range(offset, len, &mut self.scratch),
            None => Ok(&[]),
        }
    }

    fn find(&self, name: &str) -> Option<Input> {
        self.granted?.open(name)
    }

    fn keep_open(&mut self, source: u32, resource: Input) {
        self.open.truncate(OPEN_RESOURCES - 1);
        self.open.push_front((source, resource));
    }
}
