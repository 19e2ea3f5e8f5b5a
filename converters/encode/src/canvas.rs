//! A whole frame in memory, for the formats that store only what changes from frame to frame.
//! Runs in the encode worker.

use glovebox_media::{Frame, Layout, Rect};
use glovebox_protocol::Failure;

use super::Rows;

pub(super) const CLEAR: [u8; 4] = [0; 4];

/// RGBA pixels. All those that are fully transparent equal [`CLEAR`].
pub(super) struct Canvas {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 4]>,
}

impl Canvas {
    pub fn clear(width: u32, height: u32) -> Self {
        Self { width, height, pixels: vec![CLEAR; width as usize * height as usize] }
    }

    pub fn read(frame: &Frame, rows: &mut Rows) -> Result<Self, Failure> {
        let mut pixels = Vec::with_capacity(frame.width as usize * frame.height as usize);
        while let Some(strip) = rows.next_strip()? {
            match frame.layout {
                Layout::Grey => pixels.extend(strip.iter().map(|&grey| [grey, grey, grey, 255])),
                Layout::Rgb => pixels.extend(strip.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255])),
                Layout::Rgba => pixels.extend(strip.as_chunks().0.iter().map(|&p| if p[3] == 0 { CLEAR } else { p })),
                Layout::Ycc420 => unreachable!("the host passes planes only to JPEG"),
            }
        }
        Ok(Self { width: frame.width, height: frame.height, pixels })
    }

    pub fn area(&self) -> Rect {
        Rect { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// The positions in `pixels` of each row of `area`.
    pub fn rows(&self, area: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let stride = self.width as usize;
        let starts = (area.y..area.y + area.height).map(move |y| y as usize * stride + area.x as usize);
        starts.map(move |start| start..start + area.width as usize)
    }

    pub fn cut(&self, area: Rect) -> Self {
        let pixels = self.rows(area).map(|row| &self.pixels[row]).collect::<Vec<_>>().concat();
        Self { width: area.width, height: area.height, pixels }
    }

    /// The smallest area around the positions in `pixels` that are `wanted`. With none it is one
    /// pixel, as a frame that changes nothing still holds a delay and cannot be empty.
    pub fn bounds(&self, wanted: impl Fn(usize) -> bool) -> Rect {
        let (mut left, mut right, mut top, mut bottom) = (self.width, 0, self.height, 0);
        for (y, mut row) in (0..).zip(self.rows(self.area())) {
            let Some(first) = row.clone().position(&wanted) else { continue };
            let last = row.rposition(&wanted).unwrap_or(first);
            (left, right, top, bottom) = (left.min(first as u32), right.max(last as u32), top.min(y), y);
        }
        let (x, y) = (left.min(right), top.min(bottom));
        Rect { x, y, width: right - x + 1, height: bottom - y + 1 }
    }
}
