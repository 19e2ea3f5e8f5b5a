//! The one trait behind which each input format sits.

use glovebox_common::Context;
use glovebox_media::{Facts, Helper};
use glovebox_protocol::Failure;

use crate::Pipeline;

/// Reads the headers of a picture or a PDF: an upload, or what a helper has made of one.
pub type Open = fn(&Context, Option<Helper>) -> Result<Box<dyn Decoder>, Failure>;

/// A file whose headers have been read.
pub trait Decoder {
    /// What the headers say.
    fn facts(&self) -> Facts;

    /// The fuller facts that `inspect` gives, for a format in which they cost more to find.
    fn inspect(&mut self) -> Result<Facts, Failure> {
        Ok(self.facts())
    }

    /// Sends each of `pages` to `out`. They ascend from 1 and lie within the facts' pages or, for
    /// an animation, its frames. A frame is the whole canvas, with blending and disposal done.
    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure>;
}
