//! Reading order: columns one after the other, and the rows of a table across.
//!
//! A region is cut into bands at each horizontal gap. Neighbouring bands with a gutter through them
//! all form a section, which is cut along its gutters into regions again.

use std::ops::Range;

use super::phrase::{self, PHRASE_GAP, Phrase};
use super::unicode;

/// A taller gap, in font sizes, ends a section: what follows is a footer or a new part.
const SECTION_GAP: f64 = 3.0;
/// A column narrower than this, in font sizes, is more likely a table's than prose.
const NARROW: f64 = 9.0;
/// Columns within columns. Each level takes a pass over its phrases.
const MAX_DEPTH: u32 = 8;

/// The lines of a page, in reading order.
pub(super) fn lines(phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    let leftwards = unicode::reads_leftwards(phrases.iter().flat_map(Phrase::chars));
    let mut reader = Reader { lines: Vec::new(), leftwards };
    reader.region(phrases, 0);
    reader.lines
}

struct Reader {
    lines: Vec<Vec<Phrase>>,
    /// Whether the page is read from the right.
    leftwards: bool,
}

impl Reader {
    fn region(&mut self, phrases: Vec<Phrase>, depth: u32) {
        for section in sections(phrases) {
            let mut columns = if depth < MAX_DEPTH { columns(section) } else { vec![section] };
            if self.leftwards {
                columns.reverse();
            }
            match <[_; 1]>::try_from(columns) {
                Ok([only]) => self.rows(only),
                Err(columns) => columns.into_iter().for_each(|column| self.region(column, depth + 1)),
            }
        }
    }

    fn rows(&mut self, phrases: Vec<Phrase>) {
        for mut row in phrase::rows(phrases) {
            if self.leftwards {
                row.reverse();
            }
            self.lines.push(row);
        }
    }
}

/// Where some phrases lie.
#[derive(Clone)]
struct Extent {
    /// The stretches of the horizontal axis that they cover, with a gutter between each two.
    covered: Vec<(f64, f64)>,
    top: f64,
    bottom: f64,
    /// Of their smallest type.
    size: f64,
}

/// The phrases between each two horizontal gaps, from the top.
fn bands(mut phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    phrases.sort_by(|a, b| core(a).0.total_cmp(&core(b).0));
    let (mut bands, mut bottom) = (Vec::<Vec<Phrase>>::new(), f64::NEG_INFINITY);
    for phrase in phrases {
        let (top, below) = core(&phrase);
        match bands.last_mut() {
            Some(band) if top < bottom => band.push(phrase),
            _ => bands.push(vec![phrase]),
        }
        bottom = bottom.max(below);
    }
    bands
}

/// The phrases of each section, from the top.
fn sections(phrases: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    let bands = bands(phrases);
    let extents: Vec<_> = bands.iter().map(|band| Extent::of(band)).collect();
    let (mut runs, mut seed) = (Vec::new(), 0);
    while seed < extents.len() {
        let run = run_around(seed, &extents);
        seed = run.end;
        runs.push(run);
    }
    // A band that two runs claim goes to the longer: a title does not take the first lines of two columns.
    runs.sort_by_key(|run| run.len());
    let mut owners = vec![0; bands.len()];
    runs.into_iter().enumerate().for_each(|(owner, run)| owners[run].fill(owner));
    let mut bands = bands.into_iter();
    owners.chunk_by(|a, b| a == b).map(|run| bands.by_ref().take(run.len()).flatten().collect()).collect()
}

/// The bands below and above `seed` that have a gutter through them all.
fn run_around(seed: usize, bands: &[Extent]) -> Range<usize> {
    let (mut run, mut all) = (seed..seed + 1, bands[seed].clone());
    while let Some(more) = bands.get(run.end).and_then(|below| all.above(below)) {
        (all, run.end) = (more, run.end + 1);
    }
    while let Some(more) = bands[..run.start].last().and_then(|above| above.above(&all)) {
        (all, run.start) = (more, run.start - 1);
    }
    run
}

/// The height of a phrase's small letters, which never reaches into the next line.
fn core(phrase: &Phrase) -> (f64, f64) {
    (phrase.baseline - 0.55 * phrase.size, phrase.baseline)
}

/// Merges stretches that have no gutter between them.
fn merged(mut stretches: Vec<(f64, f64)>, size: f64) -> Vec<(f64, f64)> {
    stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
    stretches.dedup_by(|next, last| {
        let touches = next.0 - last.1 < PHRASE_GAP * size;
        if touches {
            last.1 = last.1.max(next.1);
        }
        touches
    });
    stretches
}

impl Extent {
    fn of(phrases: &[Phrase]) -> Self {
        let least = |of: fn(&Phrase) -> f64| phrases.iter().map(of).fold(f64::INFINITY, f64::min);
        let (top, bottom, size) = (least(|p| p.bounds.y0), -least(|p| -p.bounds.y1), least(|p| p.size));
        let covered = merged(phrases.iter().map(|phrase| (phrase.bounds.x0, phrase.bounds.x1)).collect(), size);
        Self { covered, top, bottom, size }
    }

    /// Both together, if they are near and share a gutter.
    fn above(&self, below: &Self) -> Option<Self> {
        let both_have_columns = self.covered.len() > 1 && below.covered.len() > 1;
        let reach = SECTION_GAP * self.size.max(below.size) * if both_have_columns { 2.0 } else { 1.0 };
        let size = self.size.min(below.size);
        let covered = merged([&self.covered[..], &below.covered].concat(), size);
        (below.top - self.bottom < reach && covered.len() > 1).then_some(Self {
            covered,
            size,
            bottom: below.bottom,
            ..*self
        })
    }
}

/// A section's parts from the left, cut along each gutter that is not a table's.
fn columns(section: Vec<Phrase>) -> Vec<Vec<Phrase>> {
    let covered = Extent::of(&section).covered;
    let mut strips: Vec<Vec<Phrase>> = covered.iter().map(|_| Vec::new()).collect();
    for phrase in section {
        strips[covered.partition_point(|(left, _)| *left <= phrase.bounds.x0).saturating_sub(1)].push(phrase);
    }
    strips.iter_mut().for_each(|strip| strip.sort_by(|a, b| a.baseline.total_cmp(&b.baseline)));
    let joins: Vec<_> = strips.windows(2).map(|pair| is_table(&pair[0], &pair[1], strips.len())).collect();
    let mut columns: Vec<Vec<Phrase>> = Vec::new();
    for (strip, joins_last) in strips.into_iter().zip([false].into_iter().chain(joins)) {
        match columns.last_mut() {
            Some(column) if joins_last => column.extend(strip),
            _ => columns.push(strip),
        }
    }
    columns
}

/// Whether two of a section's `strips`, each sorted from the top, are read across their gutter.
fn is_table(left: &[Phrase], right: &[Phrase], strips: usize) -> bool {
    let (fewer, more) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    let has_neighbour = |phrase: &Phrase| {
        let at = more.partition_point(|other| other.baseline < phrase.baseline);
        more[at.saturating_sub(1)..].iter().take(2).any(|other| other.is_level_with(phrase))
    };
    let is_narrow = |phrase: &Phrase| phrase.bounds.width() < NARROW * phrase.size;
    let holds_cells = |strip| mostly(strip, is_cell) || (strips > 2 && mostly(strip, is_narrow));
    let is_stray = fewer.len() == 1 && (more.len() == 1 || is_narrow(&fewer[0]));
    mostly(fewer, has_neighbour) && (is_stray || holds_cells(left) || holds_cells(right))
}

fn mostly(strip: &[Phrase], holds: impl Fn(&Phrase) -> bool) -> bool {
    strip.iter().filter(|phrase| holds(phrase)).count() * 5 >= strip.len() * 3
}

/// Whether a phrase is an amount, a label or a bullet, which means little without its neighbour.
fn is_cell(phrase: &Phrase) -> bool {
    let letters = phrase.chars().filter(|char| char.is_alphabetic()).count();
    letters <= 1
        || letters <= phrase.chars().filter(|char| char.is_numeric()).count()
        || phrase.chars().last() == Some(':')
}
