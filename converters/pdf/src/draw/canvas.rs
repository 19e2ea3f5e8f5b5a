//! White paper, or a clear sheet, that takes ink. A row has no memory until it is drawn on, and one
//! plane of grey until it has colour.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use glovebox_common::grey;
use glovebox_common::picture::Channels;

use super::area::Area;
use super::pixels::{Ink, Pixels, is_grey, mix, over, times};

/// Pixels that are blended at once. Each plane of a row has as many to spare at its end.
pub(super) const SPAN: usize = 16;
const WHITE: u8 = 255;

/// How much of each pixel a shape covers.
pub(super) type Span = [u8; SPAN];

/// What a canvas keeps besides colour. Each has the number of those planes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Nothing: it is opaque, and starts white.
    Paper = 0,
    /// Alpha, by which its colours are multiplied. It starts clear.
    Clear = 1,
    /// Also where it was drawn on, however faintly. That much of a knockout group is replaced by it.
    ClearWithShape = 2,
}

#[derive(Clone, Default)]
struct Row {
    /// Empty, or the planes of its [`Kind`] and then grey, or red, green and blue.
    planes: Vec<u8>,
    inked: Range<usize>,
}

pub(super) struct Canvas {
    area: Area,
    kind: Kind,
    /// The length of a plane.
    stride: usize,
    rows: Vec<Row>,
}

impl Canvas {
    pub fn new(area: Area, kind: Kind) -> Self {
        Self { area, kind, stride: area.width() + SPAN, rows: vec![Row::default(); area.height()] }
    }

    pub fn area(&self) -> Area {
        self.area
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Each row that was drawn on, and the columns of it that were.
    pub fn inked(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let rows = self.rows.iter().map(|row| row.inked.clone());
        rows.zip(self.area.rows()).filter(|(columns, _)| !columns.is_empty())
    }

    /// Inks `columns` as far as `spans` cover them. Not for a canvas that keeps shape.
    #[inline]
    pub fn blend(&mut self, columns: Range<usize>, y: usize, spans: &[Span], ink: Ink) {
        let row = &mut self.rows[y - self.area.top];
        // Most letters are grey, on paper that has one plane so far.
        if row.planes.len() == self.stride && is_grey(ink) {
            row.inked = row.inked.start.min(columns.start)..row.inked.end.max(columns.end);
            return blend_plane(&mut row.planes[columns.start - self.area.left..], spans, ink[0], ink[3]);
        }
        for (plane, level) in self.planes_to_ink(columns, y, ink) {
            blend_plane(plane, spans, level, ink[3]);
        }
    }

    /// Inks whole pixels. Not for a canvas that keeps shape.
    pub fn cover(&mut self, columns: Range<usize>, y: usize, ink: Ink) {
        let len = columns.len();
        for (plane, level) in self.planes_to_ink(columns, y, ink) {
            match ink[3] {
                u8::MAX => plane[..len].fill(level),
                opacity => plane[..len].iter_mut().for_each(|pixel| *pixel = mix(*pixel, level, opacity)),
            }
        }
    }

    /// The planes of a row from the first of `columns` on, with the ink's level in each.
    #[inline(always)]
    fn planes_to_ink(&mut self, columns: Range<usize>, y: usize, ink: Ink) -> impl Iterator<Item = (&mut [u8], u8)> {
        let ([red, green, blue, _], stride, start) = (ink, self.stride, columns.start - self.area.left);
        let is_paper = self.kind == Kind::Paper;
        let levels = if is_paper { [red, green, blue, 0] } else { [u8::MAX, red, green, blue] };
        let changes_nothing = is_paper && ink[..3] == [WHITE; 3] && self.rows[y - self.area.top].planes.is_empty();
        let mut planes = if changes_nothing { &mut [] } else { self.row_to_ink(columns, y, is_grey(ink)) };
        // Unlike `chunks_exact_mut`, this needs no division.
        levels.into_iter().map_while(move |level| Some((&mut planes.split_off_mut(..stride)?[start..], level)))
    }

    #[inline(always)]
    fn row_to_ink(&mut self, columns: Range<usize>, y: usize, is_grey: bool) -> &mut [u8] {
        let (blank, grey_len) = (self.blank(), self.grey_len());
        let row = &mut self.rows[y - self.area.top];
        if row.planes.is_empty() {
            row.planes = vec![blank; if is_grey { grey_len } else { grey_len + 2 * self.stride }];
            row.inked = columns.clone();
        } else if !is_grey && row.planes.len() == grey_len {
            let grey = &row.planes[grey_len - self.stride..];
            row.planes = [&row.planes, grey, grey].concat();
        }
        row.inked = row.inked.start.min(columns.start)..row.inked.end.max(columns.end);
        &mut row.planes
    }

    fn blank(&self) -> u8 {
        if self.kind == Kind::Paper { WHITE } else { 0 }
    }

    /// The length of a row that has no colour.
    fn grey_len(&self) -> usize {
        (self.kind as usize + 1) * self.stride
    }

    /// Adds `pixels`, which hide the share `hidden` of what is there and cover `shape`, or all.
    pub fn composite(&mut self, x: usize, y: usize, pixels: &Pixels, hidden: &[u8], shape: Option<&[u8]>) {
        let (kind, stride, start, len) = (self.kind, self.stride, x - self.area.left, hidden.len());
        let hides_all = hidden.iter().fold(u8::MAX, |all, share| all & share) == u8::MAX;
        let lay = |plane: &mut [u8], samples: &[u8], hidden: &[u8]| {
            for ((pixel, sample), hidden) in plane.iter_mut().zip(samples).zip(hidden) {
                *pixel = over(*sample, *hidden, *pixel);
            }
        };
        let row = self.row_to_ink(x..x + len, y, pixels.is_grey);
        let mut planes = row.chunks_exact_mut(stride).map(|plane| &mut plane[start..start + len]);
        let mut extras = planes.by_ref().take(kind as usize);
        if let Some(plane) = extras.next() {
            lay(plane, &pixels.alpha, hidden);
        }
        match (extras.next(), shape) {
            (Some(plane), Some(shape)) => lay(plane, shape, shape),
            (Some(plane), None) => plane.fill(u8::MAX),
            (None, _) => {}
        }
        for (channel, plane) in planes.enumerate() {
            match hides_all {
                true => plane.copy_from_slice(pixels.colour(channel)),
                false => lay(plane, pixels.colour(channel), hidden),
            }
        }
    }

    pub fn read(&self, columns: Range<usize>, y: usize, pixels: &mut Pixels) {
        let (row, len) = (&self.rows[y - self.area.top].planes, columns.len());
        if row.is_empty() {
            return pixels.fill(len, [self.blank(); 4]);
        }
        pixels.reset(len, row.len() == self.grey_len());
        let plane = |index: usize| &row[index * self.stride + columns.start - self.area.left..][..len];
        match self.kind {
            Kind::Paper => pixels.alpha.fill(u8::MAX),
            Kind::Clear | Kind::ClearWithShape => pixels.alpha.copy_from_slice(plane(0)),
        }
        for (channel, out) in pixels.colours_mut().iter_mut().enumerate() {
            out.copy_from_slice(plane(self.kind as usize + channel));
        }
    }

    /// The shape in a row that was drawn on, if it is kept.
    pub fn shape(&self, columns: Range<usize>, y: usize) -> Option<&[u8]> {
        let row = &self.rows[y - self.area.top].planes;
        (self.kind == Kind::ClearWithShape)
            .then(|| &row[self.stride + columns.start - self.area.left..][..columns.len()])
    }

    /// The red, green and blue of a row of paper that was drawn on in colour.
    fn colours<'r>(&self, row: &'r [u8]) -> Option<[&'r [u8]; 3]> {
        (row.len() > self.stride).then(|| [0, 1, 2].map(|plane| &row[plane * self.stride..][..self.area.width()]))
    }

    /// The fewest channels that hold what is on paper.
    pub fn channels(&self) -> Channels {
        let mut coloured = self.rows.iter().filter_map(|row| self.colours(&row.planes));
        if coloured.all(|[red, green, blue]| red == green && green == blue) { Channels::Grey } else { Channels::Rgb }
    }

    /// Writes the rows of paper from `top` on, until `packed` is full.
    pub fn pack(&self, top: usize, channels: Channels, packed: &mut [u8]) {
        let (width, rows) = (self.area.width(), self.rows[top..].iter().map(|row| &row.planes));
        for (row, out) in rows.zip(packed.chunks_exact_mut(width * channels.count())) {
            match (channels, self.colours(row)) {
                _ if row.is_empty() => out.fill(WHITE),
                (Channels::Grey, _) => out.copy_from_slice(&row[..width]),
                (_, None) => grey::widen_into(&row[..width], out),
                (_, Some(colours)) => dispatch!(Level::new(), _ => interleave(colours, out)),
            }
        }
    }
}

#[inline(always)]
fn blend_plane(plane: &mut [u8], spans: &[Span], level: u8, opacity: u8) {
    for (pixels, span) in plane.as_chunks_mut::<SPAN>().0.iter_mut().zip(spans) {
        let span = if opacity == u8::MAX { *span } else { span.map(|share| times(share, opacity)) };
        for at in 0..SPAN {
            pixels[at] = mix(pixels[at], level, span[at]);
        }
    }
}

#[inline(always)]
fn interleave([red, green, blue]: [&[u8]; 3], rgb: &mut [u8]) {
    for (pixel, ((red, green), blue)) in rgb.as_chunks_mut().0.iter_mut().zip(red.iter().zip(green).zip(blue)) {
        *pixel = [*red, *green, *blue];
    }
}
