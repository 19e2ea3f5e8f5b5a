//! Decodes the operator's watermarks, each at the size that an output needs.

use std::rc::Rc;

use glovebox_common::Context;
use glovebox_media::{Encoding, Gamut, Target};
use glovebox_protocol::Failure;

use crate::{Open, Pipeline};

/// A watermark as one output has it.
pub(crate) struct Mark {
    pub pixels: Vec<[u8; 4]>,
    pub size: [u32; 2],
}

/// The resource, the box that it was fitted to if any, and its colour space.
type Key = (String, Option<[u32; 2]>, Gamut);

/// The last mark of each output, since the next frame or page most likely needs the same.
#[derive(Default)]
pub(crate) struct Marks(Vec<Option<(Key, Rc<Mark>)>>);

impl Marks {
    /// The mark of the output numbered `output`, whose size is `canvas`.
    pub fn get(
        &mut self,
        output: usize,
        target: &Target,
        canvas: [u32; 2],
        cx: &Context,
        open: Open,
    ) -> Result<Option<Rc<Mark>>, Failure> {
        let Some(resource) = target.watermark_resource() else { return Ok(None) };
        let scaled = |side: u32| ((side as f32 * target.watermark_scale).round() as u32).max(1);
        let key = (resource, (target.watermark_scale > 0.0).then(|| canvas.map(scaled)), target.encoding.gamut);
        self.0.resize_with(self.0.len().max(output + 1), || None);
        if let Some((_, mark)) = self.0[output].as_ref().filter(|(known, _)| *known == key) {
            return Ok(Some(mark.clone()));
        }
        let unusable = |why: Failure| Failure::usage(format_args!("the watermark cannot be used: {}", why.message()));
        let mark = Rc::new(decode(&key, cx, open).map_err(unusable)?);
        self.0[output] = Some((key, mark.clone()));
        Ok(Some(mark))
    }
}

fn decode((resource, size, gamut): &Key, cx: &Context, open: Open) -> Result<Mark, Failure> {
    let cx = cx.of_resource(resource)?;
    let target = Target {
        width: size.map(|[width, _]| width),
        height: size.map(|[_, height]| height),
        enlarge: true,
        encoding: Encoding { gamut: *gamut, ..Encoding::default() },
        ..Target::default()
    };
    let still = Pipeline::decode_to_memory(&cx, open(&cx, None)?, target)?;
    Ok(Mark { pixels: still.rgba(), size: still.size })
}
