//! Carries places on a page of the input to the page that is written, which may be cropped, turned or padded.

use glovebox_media::{Paper, Placement, Word};

/// Viewers take no longer side, in units. A larger page gets a larger unit.
const MAX_SIDE: f32 = 14_400.0;
/// In points. A side must not round to nothing.
const MIN_SIDE: f32 = 0.01;
/// How much of a word's box a crop may take from each side, in font sizes: less than half a letter.
const SPARE: f32 = 0.25;

/// The geometry of a page of the output.
#[derive(Clone, Copy)]
pub(super) struct Sheet {
    /// Its width and height.
    pub points: [f32; 2],
    /// The width and height of the picture, which is in its middle.
    pub picture: [f32; 2],
    pub placement: Placement,
}

impl Sheet {
    /// A page that shows all of the input's: at the same size, or as large as fits on `paper`.
    pub fn new(points: [f32; 2], paper: Option<Paper>) -> Self {
        let natural = points.map(|side| side.max(MIN_SIDE));
        let shown = natural.map(|side| [0.0, side]);
        let points = match paper.map(Paper::points) {
            Some([short, long]) if natural[0] > natural[1] => [long, short],
            paper => paper.unwrap_or(natural),
        };
        let scale = (points[0] / natural[0]).min(points[1] / natural[1]);
        let placement = Placement { shown, lands: [[0.0, 1.0]; 2], transposed: false, only_trimmed: false };
        Self { points, picture: natural.map(|side| side * scale), placement }
    }

    /// The space beside the picture, and above and below it.
    pub fn margins(&self) -> [f32; 2] {
        [0, 1].map(|axis| (self.points[axis] - self.picture[axis]).max(0.0) / 2.0)
    }

    /// Points to a unit of the page's own space.
    pub fn unit(&self) -> f32 {
        (self.points[0].max(self.points[1]) / MAX_SIDE).ceil()
    }

    /// Where a point lands, from the top left. One that is cropped off moves to the edge.
    fn point(&self, point: [f32; 2]) -> [f32; 2] {
        let [across, down] = [0, 1].map(|axis| {
            let ([from, to], [first, last]) = (self.placement.shown[axis], self.placement.lands[axis]);
            first + (last - first) * ((point[axis].clamp(from, to) - from) / (to - from))
        });
        let [x, y] = if self.placement.transposed { [down, across] } else { [across, down] };
        let [left, top] = self.margins();
        [left + x * self.picture[0], top + y * self.picture[1]]
    }

    /// Where a point lands in the page's own space, which starts at the bottom left.
    pub fn own_point(&self, point: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.point(point);
        [x / self.unit(), (self.points[1] - y) / self.unit()]
    }

    /// The same for a rectangle, unless it is all cropped off.
    pub fn own_area(&self, [left, top, right, bottom]: [f32; 4]) -> Option<[f32; 4]> {
        let ([x0, y0], [x1, y1]) = (self.own_point([left, top]), self.own_point([right, bottom]));
        (x0 != x1 && y0 != y1).then_some([x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1)])
    }

    /// The words that are not cropped, in their new places.
    pub fn words(&self, words: &[Word]) -> Vec<Word> {
        let mut placed: Vec<Word> = Vec::with_capacity(words.len());
        for word in words {
            if self.shows(word) {
                placed.push(self.word(word));
            } else if let Some(last) = placed.last_mut() {
                last.hyphen = None;
            }
        }
        placed
    }

    fn shows(&self, word: &Word) -> bool {
        let spare = SPARE * word.width.min(word.height);
        let [[left, right], [top, bottom]] = self.placement.shown;
        let is_within = |start: f32, len: f32, from, to| match self.placement.only_trimmed {
            true => start < to && start + len > from,
            false => start + spare >= from && start + len - spare <= to,
        };
        is_within(word.x, word.width, left, right) && is_within(word.y, word.height, top, bottom)
    }

    fn word(&self, word: &Word) -> Word {
        let ([x0, y0], [x1, y1]) =
            (self.point([word.x, word.y]), self.point([word.x + word.width, word.y + word.height]));
        let mut placed = word.clone();
        [placed.x, placed.y, placed.width, placed.height] = [x0.min(x1), y0.min(y1), (x1 - x0).abs(), (y1 - y0).abs()];
        // A direction is an axis, in its low bit, and whether it runs backwards along that.
        let axis = word.quarter_turns % 2;
        let [first, last] = self.placement.lands[usize::from(axis)];
        let is_backwards = (word.quarter_turns >= 2) != (last < first);
        placed.quarter_turns = (axis ^ u8::from(self.placement.transposed)) + 2 * u8::from(is_backwards);
        placed
    }
}
