//! The operator's watermarks. The host keeps their bytes and serves them to the decoders that need them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glovebox_broker::Resources;
use glovebox_media::Target;

use crate::options::not_named;
use crate::spool::Spool;
use crate::{Error, Input, Result, Upload};

/// A logo is far smaller, and this much stays in memory.
const MAX_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(crate) struct Watermarks(pub BTreeMap<String, Arc<[u8]>>);

impl Watermarks {
    /// Reads a file whole, so that it cannot change under a running service.
    pub fn add(&mut self, name: String, mut file: Upload, spool: Spool) -> Result<()> {
        let mut bytes = Vec::new();
        let input = file.open(spool, MAX_BYTES).map_err(|why| unusable(&name, &why))?;
        if input.size()? > MAX_BYTES {
            return Err(unusable(&name, &crate::setting::usage("it is over 32 MiB")));
        }
        input.copy_to(&mut bytes).map_err(|why| Error::from_io("read a watermark", why))?;
        self.0.insert(name, bytes.into());
        Ok(())
    }

    /// The watermarks of `targets`, and behind them `others`.
    pub fn grant<'a>(&self, targets: &[Target], others: &'a dyn Resources) -> Result<Grant<'a>> {
        let mut marks = BTreeMap::new();
        for (name, resource) in
            targets.iter().filter_map(|target| target.watermark.as_ref().zip(target.watermark_resource()))
        {
            marks.insert(resource, self.find(name)?);
        }
        Ok(Grant { marks, others })
    }

    pub fn find(&self, name: &str) -> Result<Input> {
        let bytes = self.0.get(name).ok_or_else(|| not_named("watermark", name, self.0.keys()))?;
        Ok(Input::shared(bytes.clone()))
    }
}

/// A fault in the file is the operator's, not a client's.
pub(crate) fn unusable(name: &str, why: &Error) -> Error {
    let message = format_args!("the watermark `{name}` cannot be used: {why}");
    if why.kind().is_transient() { why.reworded(message) } else { crate::setting::usage(message) }
}

/// All that one decoder may ask for.
pub(crate) struct Grant<'a> {
    marks: BTreeMap<String, Input>,
    others: &'a dyn Resources,
}

impl Resources for Grant<'_> {
    fn open(&self, name: &str) -> Option<Input> {
        self.marks.get(name).cloned().or_else(|| self.others.open(name))
    }
}
