//! Picks the format of each file among those that its target allows, and refuses a picture that
//! none of them can take before any of it is decoded.

use glovebox_media::{Choice, Encoding, Facts, Format, Target};
use glovebox_protocol::{Failure, Limit};

/// The encoding for an output of `size` pixels from a file with these `facts`.
pub(super) fn pick(target: &Target, facts: &Facts, size: [u32; 2], max_memory: u64) -> Result<Encoding, Failure> {
    let mut refusal = None;
    for Choice { encoding, .. } in best_first(target, facts) {
        match check_fit(&encoding, size, max_memory) {
            Ok(()) => return Ok(encoding),
            Err(why) => refusal = refusal.or(Some(why)),
        }
    }
    Err(refusal.unwrap_or_else(|| Failure::usage("an output has no format")))
}

/// The caller's weights come first. On a tie WebP wins, since it keeps alpha and animation and is
/// quick to write. After that the picture decides.
fn best_first(target: &Target, facts: &Facts) -> Vec<Choice> {
    use Format::{Avif, Gif, Jpeg, Png, Webp};
    let order = if facts.frames > 1 && target.animate {
        [Webp, Gif, Avif, Png, Jpeg]
    } else if facts.alpha || facts.format == Format::Pdf {
        [Webp, Avif, Png, Jpeg, Gif]
    } else {
        [Webp, Avif, Jpeg, Png, Gif]
    };
    let place =
        |choice: &Choice| order.iter().position(|format| *format == choice.encoding.format).unwrap_or(order.len());
    let mut choices = target.choices.clone();
    choices.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(place(a).cmp(&place(b))));
    choices
}

fn check_fit(encoding: &Encoding, [width, height]: [u32; 2], max_memory: u64) -> Result<(), Failure> {
    let format = encoding.format;
    let longest = format.writing().longest_side;
    if width.max(height) > longest {
        return Err(Failure::limit(format_args!(
            "the output would be {width}x{height}, and {format} holds at most {longest} pixels a side \
             (shrink it with `width` and `height`, or write PNG)"
        )));
    }
    let needed = (u64::from(width) * u64::from(height)).saturating_mul(encoding.bytes_per_pixel());
    if needed > max_memory {
        let (needed, limit) = (needed.div_ceil(1 << 20), max_memory >> 20);
        let how = if encoding.lossless { "lossless " } else { "" };
        let what = format_args!(
            "writing {width}x{height} pixels as {how}{format} takes about {needed} MiB of memory, over the limit of {limit} MiB"
        );
        return Err(Failure::over(Limit::Memory, what));
    }
    Ok(())
}
