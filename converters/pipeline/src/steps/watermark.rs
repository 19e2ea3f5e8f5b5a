//! Lays a watermark on the finished picture.

use std::rc::Rc;

use glovebox_common::picture::Channels;
use glovebox_media::Position;
use glovebox_protocol::Failure;

use super::background::over;
use super::{Next, Setup, Step};
use crate::still::rgba;
use crate::watermark::Mark;

/// The margin that is not given, as a share of the output's shorter side.
const USUAL_MARGIN: f32 = 0.02;

struct Watermark {
    mark: Rc<Mark>,
    opacity: f32,
    /// For each column and for each row of the output, that of the mark which lies on it.
    columns: Vec<Option<u32>>,
    rows: std::vec::IntoIter<Option<u32>>,
    /// Bytes in a pixel that comes in, and in one that goes out.
    from: usize,
    to: usize,
    marked: Vec<u8>,
}

pub(super) fn new(setup: &mut Setup) -> Option<Box<dyn Step>> {
    let mark = setup.mark.clone()?;
    let target = setup.target;
    let canvas = [setup.raster.width, setup.raster.height];
    let [columns, rows] = [0, 1].map(|axis| {
        let margin = match target.watermark_margin.map(|margin| margin[axis]) {
            Some(share) if share.abs() < 1.0 => share * canvas[axis] as f32,
            Some(pixels) => pixels,
            None if target.watermark_position.point()[axis] == 0.5 => 0.0,
            None => USUAL_MARGIN * canvas[0].min(canvas[1]) as f32,
        };
        lay_out(target.watermark_position, axis, margin.round() as i64, mark.size[axis].into(), canvas[axis].into())
    });
    let from = setup.raster.channels.count();
    let has_colour = mark.pixels.iter().any(|&[red, green, blue, alpha]| alpha > 0 && (red != green || green != blue));
    if from == 1 && has_colour {
        setup.raster.channels = Channels::Rgb;
    }
    let to = setup.raster.channels.count();
    let opacity = target.watermark_opacity;
    Some(Box::new(Watermark { mark, opacity, columns, rows: rows.into_iter(), from, to, marked: Vec::new() }))
}

/// Along one axis: the place in a mark of `len` pixels for each of the `room` that the output has.
fn lay_out(position: Position, axis: usize, margin: i64, len: i64, room: i64) -> Vec<Option<u32>> {
    let start = match position.point()[axis] {
        1.0 => room - len - margin,
        0.5 => (room - len) / 2 + margin,
        _ => margin,
    };
    let place = |at: i64| match position {
        Position::Tile => (at - margin / 2).rem_euclid(len + margin.max(0)),
        _ => at - start,
    };
    (0..room).map(place).map(|place| (0..len).contains(&place).then_some(place as u32)).collect()
}

impl Step for Watermark {
    fn push(&mut self, rows: &[u8], next: &mut Next) -> Result<(), Failure> {
        self.marked.clear();
        match self.from == self.to {
            true => self.marked.extend_from_slice(rows),
            false => self.marked.extend(rows.iter().flat_map(|&grey| [grey; 3])),
        }
        for (row, place) in self.marked.chunks_mut(self.columns.len() * self.to).zip(&mut self.rows) {
            let Some(place) = place else { continue };
            let mark_row = &self.mark.pixels[place as usize * self.mark.size[0] as usize..];
            for (pixel, column) in row.chunks_mut(self.to).zip(&self.columns) {
                let Some([red, green, blue, alpha]) = column.map(|column| mark_row[column as usize]) else { continue };
                let alpha = (f32::from(alpha) * self.opacity + 0.5) as u8;
                let mixed = over([red, green, blue, alpha], rgba(pixel));
                pixel.copy_from_slice(&mixed[..self.to]);
            }
        }
        next(&self.marked)
    }
}
