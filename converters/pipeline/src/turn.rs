//! The eight ways to turn and mirror a picture, as geometry and as pixels.

use glovebox_media::Target;

use super::geometry::Span;

/// First swap the axes, then mirror each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Turn {
    transpose: bool,
    mirror: [bool; 2],
}

impl Turn {
    const CLOCKWISE: Self = Self { transpose: true, mirror: [true, false] };

    /// The turn that makes a picture of this EXIF orientation upright and then does what `target` asks.
    pub fn new(orientation: u8, target: &Target) -> Self {
        let upright = Self {
            transpose: matches!(orientation, 5..=8),
            mirror: [matches!(orientation, 2 | 3 | 6 | 7), matches!(orientation, 3 | 4 | 7 | 8)],
        };
        let rotated = (0..(target.rotate / 90).rem_euclid(4)).fold(upright, |turn, _| turn.then(Self::CLOCKWISE));
        rotated.then(Self { transpose: false, mirror: target.flip })
    }

    fn then(self, next: Self) -> Self {
        let [x, y] = next.axes(self.mirror);
        Self { transpose: self.transpose != next.transpose, mirror: [x != next.mirror[0], y != next.mirror[1]] }
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }

    /// A value for each axis, carried through the turn in either direction.
    pub fn axes<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.transpose { [y, x] } else { [x, y] }
    }

    /// Where a part of the picture is after the turn. Both are in fractions of the whole.
    pub fn part(self, part: [Span; 2]) -> [Span; 2] {
        let part = self.axes(part);
        [0, 1].map(|axis| {
            let Span { start, len } = part[axis];
            Span { start: if self.mirror[axis] { 1.0 - start - len } else { start }, len }
        })
    }

    /// Whether an axis of the turned picture runs backwards.
    pub fn mirrors(self, axis: usize) -> bool {
        self.mirror[axis]
    }

    /// Fills `out` with rows of the turned picture, from row `top`. `size` is that of `pixels`.
    pub fn rows(self, pixels: &[u8], size: [u32; 2], pixel_bytes: usize, top: usize, out: &mut [u8]) {
        match pixel_bytes {
            1 => self.gather::<1>(pixels, size, top, out),
            3 => self.gather::<3>(pixels, size, top, out),
            _ => self.gather::<4>(pixels, size, top, out),
        }
    }

    fn gather<const N: usize>(self, pixels: &[u8], size: [u32; 2], top: usize, out: &mut [u8]) {
        let [width, height] = self.axes(size).map(|side| side as usize);
        let [across, down] = self.axes([1, size[0] as usize]);
        let (pixels, out) = (pixels.as_chunks::<N>().0, out.as_chunks_mut::<N>().0);
        for (y, row) in (top..).zip(out.chunks_exact_mut(width)) {
            let start = if self.mirror[1] { height - 1 - y } else { y } * down;
            let line = pixels[start..].iter().step_by(across);
            if self.mirror[0] {
                row.iter_mut().rev().zip(line).for_each(|(to, from)| *to = *from);
            } else {
                row.iter_mut().zip(line).for_each(|(to, from)| *to = *from);
            }
        }
    }
}
