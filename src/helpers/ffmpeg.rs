//! One frame of a video, from ffmpeg, which also turns it upright.

use std::time::Duration;

use glovebox_media::launcher::VIDEO;
use glovebox_run::Profile;

use super::exchange::{self, Made};
use super::{Stage, launched};
use crate::setting::usage;
use crate::{Error, ErrorKind, Facts, Format, Helper, Input, Result};

const HELPER: Helper = Helper::Ffmpeg;

/// How far into a video to look for a frame that is not black.
const SEARCHED_SECONDS: &str = "5";
/// Of four frames a second, those in which a tenth of the pixels are brighter than 256 of 1,024.
const NOT_BLACK: &str = "select='isnan(prev_selected_t)+gte(t-prev_selected_t,0.25)',\
    format=yuv420p10le|yuv422p10le|yuv444p10le,signalstats,\
    metadata=select:key=lavfi.signalstats.YHIGH:value=256:function=greater,";
/// In this machine's byte order, as the pipeline takes them.
const PIXELS: &str = "scale=flags=accurate_rnd+full_chroma_int,format=rgb48";

pub(super) fn poster(stage: Stage, facts: &Facts, input: &Input, at: Option<Duration>) -> Result<Made> {
    let frame = |seek: [&str; 2], filter: &str| frame(stage, facts.format, input, seek, filter);
    let frame_at = |seconds: f64| frame(["-ss", &format!("{seconds:.3}")], "");
    let length = facts.duration.unwrap_or(0.0);
    if let Some(at) = at {
        let seconds = at.as_secs_f64();
        let found = if facts.duration.is_none_or(|length| seconds <= length) { frame_at(seconds)? } else { None };
        return found.ok_or_else(|| usage(format_args!("`at` is past the last frame: the video lasts {length} s")));
    }
    if let Some(made) = frame(["-t", SEARCHED_SECONDS], NOT_BLACK)? {
        return Ok(made);
    }
    // The sound may outlast the pictures.
    for seconds in [length / 2.0, 0.0] {
        if let Some(made) = frame_at(seconds)? {
            return Ok(made);
        }
    }
    Err(Error::new(ErrorKind::Corrupt, "the helper ffmpeg found no frame in the video"))
}

/// The first frame that gets through `filter`, if any does.
fn frame(stage: Stage, format: Format, input: &Input, seek: [&str; 2], filter: &str) -> Result<Option<Made>> {
    let program = super::program(HELPER)?;
    let mut command = launched(HELPER, program.clone(), &Profile::named("ffmpeg")?, stage.broker, stage.budget)?;
    // With the container named, no playlist or other format that refers to further files is read.
    let container = if matches!(format, Format::Mp4 | Format::Mov) { "mov" } else { "matroska" };
    command.execute(program).args([
        "-nostdin",
        "-v",
        "error",
        "-threads",
        "2",
        "-filter_threads",
        "1",
        "-f",
        container,
    ]);
    command.args(seek).args(["-i", VIDEO, "-map", "0:V:0", "-vf", &format!("{filter}{PIXELS}"), "-frames:v", "1"]);
    command.args(["-map_metadata", "-1", "-map_chapters", "-1", "-c:v", "rawvideo", "-allow_raw_vfw", "1"]);
    command.args(["-abort_on", "empty_output", "-f", "matroska", "pipe:1"]);
    match exchange::complete(stage, HELPER, exchange::start(stage, &command)?, |stdin| input.copy_to(stdin)) {
        Err(error) if error.kind() == ErrorKind::Corrupt && error.message().contains("(Empty output") => Ok(None),
        made => made.map(Some),
    }
}
