//! From a decoder's rows to the frames that the host asked for. Runs in the decoding worker.
//!
//! For each output, `geometry` plans the crop and the size, and `choice` picks the format. The rows then
//! go through `resize`, through the list in `steps`, and by `send` to the host.

#![allow(missing_docs, reason = "it is a part of the converters, and no API")]

mod branch;
mod choice;
mod current;
mod decoder;
mod geometry;
mod output;
mod placeholders;
mod planes;
mod resize;
mod run;
mod send;
mod steps;
mod still;
mod survey;
#[cfg(test)]
mod tests;
mod turn;
mod watermark;

use std::collections::VecDeque;
use std::rc::Rc;

use glovebox_common::Context;
use glovebox_common::colour::Conversion;
use glovebox_common::picture::{Channels, Colour, Depth, Picture, Raster};
use glovebox_media::{
    DPI, DecodeRequest, Facts, Fit, Format, Frame, Gamut, Layout, Navigation, Piece, Placement, Target, Word,
};
use glovebox_protocol::{Failure, Limit};

use self::current::Current;
pub use self::decoder::{Decoder, Open};
use self::geometry::Plan;
use self::output::{Destination, Output};
pub use self::steps::background::over;
use self::steps::{Setup, Steps};
pub use self::still::Still;
use self::survey::{Borders, Survey};
use self::turn::Turn;
use self::watermark::Marks;

/// About how many bytes go in one piece: few messages, yet each stays in the cache.
const STRIP_BYTES: usize = 128 << 10;
/// A piece holds at least one row, and this leaves room in it for the note.
const MAX_ROW_BYTES: usize = (8 << 20) - 64;

/// Where a decoder sends its pictures and words.
pub struct Pipeline {
    cx: Context,
    request: DecodeRequest,
    facts: Facts,
    /// `None` in a pipeline that sends the host nothing.
    open: Option<Open>,
    purpose: Purpose,
    /// The outputs that take every frame of an animation.
    animated: Vec<u32>,
    /// The pictures that will come, and how many have ended.
    pages: Vec<u32>,
    done: usize,
    current: Option<Current>,
    /// The same picture, if its words are left to OCR.
    unread: Option<Picture>,
    /// Kept from frame to frame, since building one can cost more than using it.
    conversions: Vec<(ConversionKey, Rc<Conversion>)>,
    marks: Marks,
    /// Each for the page with that number or, if the request names no pages, for all frames.
    surveys: VecDeque<(u32, Survey)>,
    kept: Option<Still>,
}

enum Purpose {
    /// The request's outputs, and perhaps a copy of the first picture that stays in the worker.
    Outputs { kept: Option<Target> },
    /// To fill `surveys`, from these uses of each picture.
    Survey(Vec<(Use, Target)>),
}

/// What a picture is needed for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// The output with this index.
    Output(u32),
    Memory,
    Borders,
}

/// The way of one picture to one of its uses.
struct Route {
    to: Use,
    target: Target,
    plan: Plan,
}

type ConversionKey = (Colour, Channels, Depth, Gamut);

/// The rows of one 8-bit plane of a picture.
#[derive(Clone, Copy)]
pub struct Plane {
    pub size: [u32; 2],
    /// The size of the picture in these pixels. The rest are padding.
    pub extent: [f64; 2],
}

impl Pipeline {
    /// Whether some output keeps the file's animation.
    pub fn animates(&self) -> bool {
        let canvas = Picture::new(1, self.facts.width, self.facts.height);
        let keeps_it = |(to, target)| self.route(&canvas, to, &target).is_ok_and(|route| route.target.animate);
        self.facts.frames > 1 && self.uses().into_iter().any(keeps_it)
    }

    /// What the host asked for.
    pub fn request(&self) -> &DecodeRequest {
        &self.request
    }

    /// The resolution asked for a drawing.
    pub fn dpi(&self) -> Option<f64> {
        self.request.dpi.map(f64::from)
    }

    /// Whether the next page's pixels have a use.
    pub fn wants_pixels(&self) -> bool {
        !self.uses().is_empty()
    }

    pub fn wants_words(&self) -> bool {
        self.request.words
    }

    /// The least resolution of the whole picture, before orientation, that serves every target.
    pub fn wanted_size(&self, picture: &Picture) -> [u32; 2] {
        let size = self.finest(picture, |_| 1.0);
        let side = |axis: usize| if picture.vector { size[axis] } else { size[axis].min(picture.size[axis]) };
        [0, 1].map(|axis| (side(axis).round() as u32).max(1))
    }

    /// The greatest resolution of the whole picture that any target shows, each multiplied by `factor`.
    pub fn finest(&self, picture: &Picture, factor: impl Fn(&Target) -> f64) -> [f64; 2] {
        let mut finest = [1.0_f64; 2];
        for (to, target) in self.uses() {
            // What cannot be planned or written is reported by `begin`.
            let Ok(plan) = self.plan(picture, &target) else { continue };
            let target = self.route(picture, to, &target).map_or(target, |route| route.target);
            let size = plan.whole_size();
            finest = [0, 1].map(|axis| finest[axis].max(size[axis] * factor(&target)));
        }
        finest
    }

    /// Whether every output takes `picture` in a JPEG's planes, as far as can be told before it begins.
    pub fn keeps_planes(&mut self, picture: &Picture) -> bool {
        self.uses().into_iter().all(|(to, target)| {
            let Ok(Route { target, .. }) = self.route(picture, to, &target) else { return false };
            let key = (picture.colour.clone(), Channels::Rgb, Depth::Eight, target.encoding.gamut);
            to == Use::Memory && self.request.placeholders
                || target.encoding.is_ycc420() && self.conversion(key).is_identity()
        })
    }

    /// Starts a picture, which ends with its last row.
    pub fn begin(&mut self, picture: Picture, raster: Raster) -> Result<(), Failure> {
        self.begin_scaled(picture, raster, [raster.width, raster.height].map(f64::from))
    }

    /// Starts a picture that measures `extent` in the raster's pixels, filling the last ones only in part.
    pub fn begin_scaled(&mut self, picture: Picture, raster: Raster, extent: [f64; 2]) -> Result<(), Failure> {
        self.start(&picture, &[(raster, extent)])
    }

    /// Starts a picture that comes as one plane of grey, or as JFIF's Y, Cb and Cr at any resolutions.
    pub fn begin_planes(&mut self, picture: Picture, planes: &[Plane]) -> Result<(), Failure> {
        let raster = |[width, height]: [u32; 2]| Raster::new(width, height, Channels::Grey, Depth::Eight);
        self.start(&picture, &planes.iter().map(|plane| (raster(plane.size), plane.extent)).collect::<Vec<_>>())
    }

    /// Takes the next whole rows, packed and top down. Four or more at a time are quickest.
    pub fn rows(&mut self, rows: &[u8]) -> Result<(), Failure> {
        self.plane_rows(0, rows)
    }

    /// Takes the next whole rows of one plane.
    pub fn plane_rows(&mut self, plane: usize, rows: &[u8]) -> Result<(), Failure> {
        let current =
            self.current.as_mut().ok_or_else(|| Failure::corrupt("there are more rows than were declared"))?;
        current.push(plane, rows, &self.cx.job)?;
        if let Some(current) = self.current.take_if(|current| current.is_complete()) {
            for kept in current.end(&self.cx.job)? {
                self.keep(kept);
            }
            self.done += 1;
            self.leave_words_to_ocr()?;
            self.survey_ahead()?;
        }
        Ok(())
    }

    /// Takes a picture and all its rows.
    pub fn whole(&mut self, picture: Picture, raster: Raster, rows: &[u8]) -> Result<(), Failure> {
        self.begin(picture, raster)?;
        self.rows(rows)?;
        self.check_ended()
    }

    /// Sends a page's words, after its picture if it has one.
    pub fn words(&mut self, page: u32, points: [f32; 2], words: Vec<Word>) -> Result<(), Failure> {
        self.cx.job.emit(&Piece::Words { page, points, words }, &[])
    }

    /// Where each output puts the parts of `picture`, which is a page of this size in points.
    pub fn placements(&self, picture: &Picture, points: [f64; 2]) -> Result<Vec<Placement>, Failure> {
        self.request.targets.iter().map(|target| Ok(self.plan(picture, target)?.placement(points))).collect()
    }

    /// Sends links or bookmarks, between two pictures or after the last.
    pub fn navigation(&mut self, navigation: Navigation) -> Result<(), Failure> {
        self.cx.job.emit(&Piece::Navigation(navigation), &[])
    }

    /// What the next picture goes to: outputs by index, then perhaps the copy that stays in the worker.
    fn uses(&self) -> Vec<(Use, Target)> {
        let kept = match &self.purpose {
            Purpose::Outputs { kept } => kept,
            Purpose::Survey(uses) => return uses.clone(),
        };
        let is_first = self.done == 0;
        let mut uses = Vec::new();
        for (output, target) in (0..).zip(&self.request.targets) {
            if is_first || self.request.pages.is_some() || self.animated.contains(&output) {
                uses.push((Use::Output(output), target.clone()));
            }
        }
        if let Some(target) = kept.clone().filter(|_| is_first) {
            uses.push((Use::Memory, target));
        }
        uses
    }

    fn route(&self, picture: &Picture, to: Use, target: &Target) -> Result<Route, Failure> {
        let plan = match to {
            Use::Borders => self.plan(&Picture { orientation: 1, ..picture.clone() }, target)?,
            Use::Output(_) | Use::Memory => self.plan(picture, target)?,
        };
        let ([width, height], max) = (plan.canvas.map(u64::from), self.cx.opening.max_pixels);
        if width * height > max {
            let what = format_args!("the output would be {width}x{height}, over the limit of {max} pixels");
            return Err(Failure::over(Limit::Pixels, what));
        }
        let target = match to {
            Use::Output(_) => {
                target.written_as(&choice::pick(target, &self.facts, plan.canvas, self.cx.opening.max_memory)?)
            }
            Use::Memory | Use::Borders => target.clone(),
        };
        Ok(Route { to, target, plan })
    }

    fn start(&mut self, picture: &Picture, sources: &[(Raster, [f64; 2])]) -> Result<(), Failure> {
        self.check_ended()?;
        let (raster, in_planes) = (sources[0].0, sources.len() > 1);
        if raster.width == 0 || raster.height == 0 || !picture.size.iter().all(|side| side.is_normal() && *side > 0.0) {
            return Err(Failure::corrupt("the picture has no pixels"));
        }
        let raster = if in_planes { Raster { channels: Channels::Rgb, ..raster } } else { raster };
        let mut outputs = Vec::new();
        for (to, target) in self.uses() {
            let route = self.route(picture, to, &target)?;
            outputs.push(self.output(picture, route, raster, in_planes)?);
        }
        self.current = Some(Current::begin(sources, outputs, &self.cx.job)?);
        // A PDF's decoder sends each page's words itself.
        let is_page = self.done == 0 || self.request.pages.is_some();
        self.unread = (self.request.ocr && is_page && self.facts.format != Format::Pdf).then(|| picture.clone());
        Ok(())
    }

    /// Treats the upright picture as a page that has no words, and says where the outputs put it.
    fn leave_words_to_ocr(&mut self) -> Result<(), Failure> {
        let Some(picture) = self.unread.take() else { return Ok(()) };
        let upright = Plan::new(&picture, &Target::default())?;
        if self.request.documents {
            let placement = |target| Ok(self.plan(&picture, target)?.upright_placement(&upright));
            let placements = self.request.targets.iter().map(placement).collect::<Result<_, Failure>>()?;
            self.navigation(Navigation::Page { placements, links: Vec::new() })?;
        }
        self.words(picture.page, upright.points, Vec::new())
    }

    fn output(&mut self, picture: &Picture, route: Route, source: Raster, in_planes: bool) -> Result<Output, Failure> {
        let Route { to, target, plan } = route;
        let mut mark = None;
        if let (Use::Output(output), Some(open)) = (to, self.open) {
            self.animated.extend((self.done == 0 && target.animate).then_some(output));
            mark = self.marks.get(output as usize, &target, plan.canvas, &self.cx, open)?;
        }
        let conversion =
            self.conversion((picture.colour.clone(), source.channels, source.depth, target.encoding.gamut));
        let raster = Raster::new(plan.resized[0], plan.resized[1], source.channels, source.depth);
        let mut setup = Setup { cx: &self.cx, target: &target, plan: &plan, conversion, mark, raster };
        let steps = Steps::new(&mut setup);
        let layout = match setup.raster.channels {
            _ if in_planes && target.encoding.is_ycc420() && steps.work_on_planes() => Layout::Ycc420,
            Channels::Grey => Layout::Grey,
            Channels::Rgb => Layout::Rgb,
            _ => Layout::Rgba,
        };
        let destination = match to {
            Use::Output(output) => Destination::Host(Frame {
                output,
                format: target.encoding.format,
                page: picture.page,
                total: Some(self.pages.len() as u32),
                width: plan.canvas[0],
                height: plan.canvas[1],
                layout,
                timing: picture.timing.filter(|_| target.animate && self.request.pages.is_none()),
                points: self.points(&plan),
                dpi: self.resolution(picture, &plan),
            }),
            Use::Memory => Destination::Memory,
            Use::Borders => {
                Destination::Borders(Borders::new(plan.canvas, layout.bytes(), Turn::new(picture.orientation, &target)))
            }
        };
        if matches!(destination, Destination::Host(frame) if frame.rows().0 > MAX_ROW_BYTES) {
            return Err(Failure::limit(format_args!("the output is too wide: {} pixels", plan.canvas[0])));
        }
        Ok(Output::new(destination, layout, plan, steps, in_planes))
    }

    fn plan(&self, picture: &Picture, target: &Target) -> Result<Plan, Failure> {
        let is_for_all = self.request.pages.is_none();
        match self.surveys.iter().find(|(page, _)| is_for_all || *page == picture.page) {
            Some((_, survey)) if target.trim || target.smart => {
                let only_trimmed = target.crop.is_none() && target.fit != Fit::Cover;
                Ok(Plan { only_trimmed, ..Plan::new(picture, &survey.settle(picture, target))? })
            }
            _ => Plan::new(picture, target),
        }
    }

    /// The output's size on paper. A drawing has its own, at whatever resolution it is drawn.
    fn points(&self, plan: &Plan) -> [f32; 2] {
        match self.request.dpi {
            Some(dpi) if !matches!(self.facts.format, Format::Pdf | Format::Svg) => {
                plan.canvas.map(|side| side as f32 * 72.0 / dpi)
            }
            _ => plan.points,
        }
    }

    /// The resolution that the output states: the one asked for, else the picture's own if it is not resized.
    fn resolution(&self, picture: &Picture, plan: &Plan) -> Option<f32> {
        let [width, height] = plan.whole_size();
        let is_natural = (width - picture.size[0]).abs() <= 1.0 && (height - picture.size[1]).abs() <= 1.0;
        let own = picture.dpi.filter(|_| is_natural).map(|dpi| dpi as f32);
        self.request.dpi.or(own).filter(|dpi| DPI.contains(dpi))
    }

    fn conversion(&mut self, key: ConversionKey) -> Rc<Conversion> {
        self.conversions.retain(|(other, _)| other.0 == key.0);
        if let Some((_, known)) = self.conversions.iter().find(|(other, _)| *other == key) {
            return Rc::clone(known);
        }
        let conversion = Rc::new(Conversion::new(&key.0, key.1, key.2, key.3, &self.cx));
        self.conversions.push((key, Rc::clone(&conversion)));
        conversion
    }

    fn check_ended(&self) -> Result<(), Failure> {
        if self.current.is_some() { Err(Failure::corrupt("some of the picture's rows are missing")) } else { Ok(()) }
    }
}
