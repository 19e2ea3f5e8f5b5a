//! Folds a picture's crops, turns and mirrorings, in any order, into one crop and one orientation.

/// One of HEIF's transformative properties.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// Keeps a rectangle whose centre lies at `offset` from the picture's.
    Crop { size: [f64; 2], offset: [f64; 2] },
    /// Quarter turns anticlockwise.
    Turn(u8),
    /// Reverses the columns (0) or the rows (1).
    Mirror { axis: usize },
}

/// A rectangle of the coded picture. To be shown, it is perhaps transposed and then perhaps reversed.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub origin: [usize; 2],
    pub size: [usize; 2],
    transposed: bool,
    reversed: [bool; 2],
}

impl View {
    pub fn whole(size: [usize; 2]) -> Self {
        Self { origin: [0; 2], size, transposed: false, reversed: [false; 2] }
    }

    pub fn changed(mut self, change: &Change) -> Self {
        match *change {
            Change::Crop { size, offset } => return self.cropped(size, offset).unwrap_or(self),
            Change::Turn(quarters) => {
                for _ in 0..quarters {
                    (self.transposed, self.reversed) = (!self.transposed, [self.reversed[1], !self.reversed[0]]);
                }
            }
            Change::Mirror { axis } => self.reversed[axis] ^= true,
        }
        self
    }

    /// `None` for a crop that makes no sense, which browsers ignore too.
    fn cropped(mut self, size: [f64; 2], offset: [f64; 2]) -> Option<Self> {
        for shown in 0..2 {
            let coded = shown ^ usize::from(self.transposed);
            let (whole, kept) = (self.size[coded] as f64, size[shown].round());
            if !(1.0..=whole).contains(&kept) || !offset[shown].is_finite() {
                return None;
            }
            let before = ((whole - kept) / 2.0 + offset[shown]).floor().clamp(0.0, whole - kept);
            self.origin[coded] += if self.reversed[shown] { whole - kept - before } else { before } as usize;
            self.size[coded] = kept as usize;
        }
        Some(self)
    }

    /// Where a pixel of the rectangle is shown.
    pub fn upright(&self, at: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|shown| {
            let coded = shown ^ usize::from(self.transposed);
            if self.reversed[shown] { self.size[coded] - 1 - at[coded] } else { at[coded] }
        })
    }

    /// As EXIF numbers them.
    pub fn orientation(&self) -> u8 {
        let reversal = match self.reversed {
            [false, false] => 1,
            [true, false] => 2,
            [true, true] => 3,
            [false, true] => 4,
        };
        reversal + 4 * u8::from(self.transposed)
    }
}

#[cfg(test)]
mod tests {
    use super::{Change, View};

    fn view(changes: &[Change]) -> ([usize; 2], [usize; 2], u8) {
        let view = changes.iter().fold(View::whole([100, 60]), View::changed);
        (view.origin, view.size, view.orientation())
    }

    #[test]
    fn a_crop_after_a_turn_is_measured_in_the_turned_picture() {
        let top_left = Change::Crop { size: [20.0, 40.0], offset: [-20.0, -30.0] };
        assert_eq!(view(&[Change::Turn(1), top_left]), ([60, 0], [40, 20], 8));
        assert_eq!(view(&[Change::Turn(3), top_left]), ([0, 40], [40, 20], 6));
    }

    #[test]
    fn a_crop_that_makes_no_sense_is_ignored() {
        for size in [[0.0, 10.0], [10.0, 61.0], [f64::NAN, 10.0]] {
            assert_eq!(view(&[Change::Crop { size, offset: [0.0; 2] }]), ([0, 0], [100, 60], 1));
        }
    }
}
