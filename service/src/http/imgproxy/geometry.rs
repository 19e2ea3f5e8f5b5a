//! imgproxy's ways to crop and resize, in our options. Several of them depend on the picture's size.

use std::array::from_fn;

use glovebox::{Facts, Fit, Format, Gravity, Options, Result};

use crate::terms::usage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Resizing {
    Fit,
    /// Of a picture that is smaller than the box, as much as the box holds.
    Fill,
    /// Of such a picture, the box's shape.
    FillDown,
    Force,
    /// `Fill` if the picture and the box are both wide or both tall, else `Fit`.
    Auto,
}

/// Which part of a picture is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Anchor {
    /// `point` is in fractions of the picture. `offset` leads inwards, in pixels or below 1 in such fractions.
    Side {
        point: [f64; 2],
        offset: [f64; 2],
    },
    Focus([f64; 2]),
    Smart,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Crop {
    /// In pixels, or below 1 in fractions of the picture. 0 is all of it.
    pub size: [f64; 2],
    pub gravity: Option<Anchor>,
}

#[derive(Debug, Default)]
pub(super) struct Geometry {
    pub resizing: Option<Resizing>,
    /// 0 leaves a side open.
    pub size: [Option<u32>; 2],
    pub dpr: Option<f64>,
    pub enlarge: Option<bool>,
    /// Whether to pad to the box.
    pub extend: bool,
    pub gravity: Option<Anchor>,
    pub crop: Option<Crop>,
    pub watermark_offset: Option<[f64; 2]>,
}

/// A part of the picture, in pixels.
#[derive(Clone, Copy)]
struct Part {
    start: [f64; 2],
    size: [f64; 2],
}

impl Geometry {
    pub fn needs_facts(&self) -> bool {
        let has_offset = matches!(self.gravity, Some(Anchor::Side { offset, .. }) if offset != [0.0; 2]);
        let is_fill = self.resizing == Some(Resizing::Fill) && self.enlarge != Some(true);
        self.crop.is_some() || has_offset || is_fill || matches!(self.resizing, Some(Resizing::Auto | Resizing::Force))
    }

    /// Adds this geometry to `options`, which may have a preset's. There are `facts` if it needs them.
    pub fn apply(&self, mut options: Options, facts: Option<&Facts>) -> Result<Options> {
        let dpr = self.dpr.unwrap_or(1.0);
        let size: [Option<f64>; 2] = from_fn(|axis| {
            let side = self.size[axis].or_else(|| options.get(["width", "height"][axis])?.parse().ok());
            side.filter(|side| *side > 0).map(|side| (f64::from(side) * dpr).round().max(1.0))
        });
        if let Some(offset) = self.watermark_offset {
            let [x, y] = offset.map(|offset| scaled(offset, dpr) as f32);
            options = options.watermark_margin(x, y);
        }
        let mut part = facts.map(|facts| Part { start: [0.0; 2], size: [facts.width, facts.height].map(f64::from) });
        if let (Some(crop), Some(whole)) = (self.crop, part) {
            let size = from_fn(|axis| match crop.size[axis] {
                ..=0.0 => whole.size[axis],
                side => in_pixels(side, whole.size[axis]).round().max(1.0).min(whole.size[axis]),
            });
            let anchor = crop.gravity.or(self.gravity);
            if matches!(anchor, Some(Anchor::Smart)) {
                return Err(usage("the option `crop` cannot have the gravity sm: use resize with fill"));
            }
            part = Some(whole.cut(size, anchor, 1.0));
        }
        // A page is measured in points.
        let is_page = facts.is_some_and(|facts| facts.format == Format::Pdf || facts.format.is_office());
        if is_page && self.crop.is_some() {
            options = options.dpi(72.0);
        }
        let is_drawing = is_page || facts.is_some_and(|facts| facts.format == Format::Svg);
        let enlarges = is_drawing || self.enlarge.unwrap_or(options.get("enlarge").as_deref() == Some("true"));
        let layout = self.lay_out(size, part, enlarges)?;

        if let Some(Part { start, size }) = layout.cut.or(part.filter(|_| self.crop.is_some())) {
            options = options.crop(start[0] as u32, start[1] as u32, size[0] as u32, size[1] as u32);
        }
        for (name, side) in ["width", "height"].into_iter().zip(layout.size) {
            side.iter().try_for_each(|side| options.set(name, &side.to_string()))?;
        }
        if let Some(fit) = layout.fit {
            options = options.fit(fit).no_enlarge(!enlarges && matches!(fit, Fit::Cover | Fit::Fill));
        }
        if let Some(enlarge) = self.enlarge {
            options = options.enlarge(enlarge);
        }
        let covers = options.get("fit").as_deref() == Some("cover");
        Ok(match self.gravity.filter(|_| covers) {
            Some(anchor) => anchor.aim(options, part, layout.size, dpr),
            None => options,
        })
    }

    fn lay_out(&self, size: [Option<f64>; 2], part: Option<Part>, enlarges: bool) -> Result<Layout> {
        let plain = |size, fit| Ok(Layout { size, fit, cut: None });
        if self.extend && !enlarges && matches!(self.resizing, Some(Resizing::Force | Resizing::FillDown)) {
            return Err(usage("the option `resize` cannot extend with force or fill-down, unless it enlarges"));
        }
        if let (Some(Resizing::Force), Some(part), true) = (self.resizing, part, size != [None; 2]) {
            return plain(from_fn(|axis| size[axis].or(Some(part.size[axis]))), Some(Fit::Fill));
        }
        let [Some(width), Some(height)] = size else { return plain(size, None) };
        let is_alike = part.is_some_and(|part| (part.size[0] >= part.size[1]) == (width >= height));
        match self.resizing {
            Some(Resizing::FillDown) => plain(size, Some(Fit::Cover)),
            Some(resizing) if resizing == Resizing::Fill || resizing == Resizing::Auto && is_alike => {
                let Some(part) = part.filter(|_| !enlarges) else { return plain(size, Some(Fit::Cover)) };
                let held = [width.min(part.size[0]), height.min(part.size[1])];
                if self.extend && held != [width, height] {
                    let cut = Some(part.cut(held, self.gravity, self.dpr.unwrap_or(1.0)));
                    return Ok(Layout { size, fit: Some(Fit::Contain), cut });
                }
                plain(held.map(Some), Some(Fit::Cover))
            }
            _ if self.extend => plain(size, Some(Fit::Contain)),
            resizing => plain(size, resizing.map(|_| Fit::Inside)),
        }
    }
}

/// The box, how the picture meets it if the URL says, and a further crop.
struct Layout {
    size: [Option<f64>; 2],
    fit: Option<Fit>,
    cut: Option<Part>,
}

impl Anchor {
    /// Has `cover` keep this of `part`, in a box of `size`.
    fn aim(self, options: Options, part: Option<Part>, size: [Option<f64>; 2], dpr: f64) -> Options {
        let focus = match (self, part, size) {
            (Self::Smart, ..) => return options.gravity(Gravity::Smart),
            (Self::Side { offset, .. }, Some(part), [Some(width), Some(height)]) if offset != [0.0; 2] => {
                let scale = (width / part.size[0]).max(height / part.size[1]);
                let resized = Part { start: [0.0; 2], size: part.size.map(|side| side * scale) };
                let window = resized.cut([width, height], Some(self), dpr);
                from_fn(|axis| ((window.start[axis] + window.size[axis] / 2.0) / resized.size[axis]).clamp(0.0, 1.0))
            }
            (Self::Side { point, .. } | Self::Focus(point), ..) => point,
        };
        options.focus(focus[0] as f32, focus[1] as f32)
    }
}

impl Part {
    /// The part of this `size` within this one.
    fn cut(self, size: [f64; 2], anchor: Option<Anchor>, dpr: f64) -> Self {
        let start = from_fn(|axis| {
            let room = (self.size[axis] - size[axis]).max(0.0);
            let start = match anchor {
                Some(Anchor::Side { point, offset }) => {
                    let offset = in_pixels(scaled(offset[axis], dpr), self.size[axis]);
                    room * point[axis] + if point[axis] == 1.0 { -offset } else { offset }
                }
                Some(Anchor::Focus(point)) => self.size[axis] * point[axis] - size[axis] / 2.0,
                Some(Anchor::Smart) | None => room / 2.0,
            };
            self.start[axis] + start.round().clamp(0.0, room)
        });
        Self { start, size }
    }
}

/// A length below 1 is a fraction of `whole`.
fn in_pixels(length: f64, whole: f64) -> f64 {
    if length.abs() < 1.0 { length * whole } else { length }
}

/// Only a length in pixels grows with the device's pixel ratio.
fn scaled(length: f64, dpr: f64) -> f64 {
    if length.abs() < 1.0 { length } else { (length * dpr).round() }
}
