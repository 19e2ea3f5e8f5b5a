//! Breaks a paragraph into lines, and places what is on each.

use std::ops::Range;
use std::rc::Rc;

use unicode_bidi::BidiInfo;

use super::block::{self, Drawn, Placed, Room, Sizing};
use super::paint;
use super::paragraph::{Item, Kind, Paragraph, Span};

/// A line may be this much too long, so that text fits a box that was made to measure for it.
const TOLERANCE: f32 = 0.02;

/// The least and the greatest width that a paragraph can use.
pub(super) fn widths(paragraph: &Paragraph) -> [f32; 2] {
    [(0, 0.0), (1, f32::INFINITY)].map(|(which, room)| {
        let widths = item_widths(paragraph, |index| block::outer_widths(&paragraph.blocks[index])[which]);
        let lines = break_into_lines(&paragraph.items, &widths, room, |span| breaks_words(span, &["anywhere"]));
        lines.into_iter().map(|line| widths[line].iter().sum()).fold(0.0, f32::max)
    })
}

fn item_widths(paragraph: &Paragraph, of_block: impl Fn(usize) -> f32) -> Vec<f32> {
    let width = |item: &Item| if let Kind::Block(index) = item.kind { of_block(index) } else { item.width };
    paragraph.items.iter().map(width).collect()
}

/// Whether a word that is too long for a line is broken. `modes` are the values of `overflow-wrap` that say so.
fn breaks_words(span: &Span, modes: &[&str]) -> bool {
    span.wraps() && (modes.contains(&span.style.get("overflow-wrap")) || span.style.get("word-break") == "break-word")
}

/// The items on each line, without the spaces and the break at its end.
fn break_into_lines(items: &[Item], widths: &[f32], room: f32, breaks_words: fn(&Span) -> bool) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    while start < items.len() {
        let (mut end, mut used, mut last_chance) = (start, 0.0, None);
        while let Some(item) = items.get(end) {
            if item.may_start_line && end > start {
                last_chance = Some(end);
            }
            used += widths[end];
            let overflows = used > room + TOLERANCE && widths[end] > 0.0 && item.kind.character() != Some(' ');
            let within_word = || (end > start && breaks_words(&item.span)).then_some(end);
            if overflows && let Some(at) = last_chance.or_else(within_word) {
                end = at;
                break;
            }
            end += 1;
            if item.kind == Kind::Break {
                break;
            }
        }
        let is_wrapped = end < items.len() && items[end - 1].kind != Kind::Break;
        let hangs = |item: &&Item| match item.kind {
            Kind::Character(' ') => is_wrapped && item.span.style.get("white-space") == "pre-wrap",
            kind => matches!(kind, Kind::Space | Kind::Break),
        };
        lines.push(start..end - items[start..end].iter().rev().take_while(hangs).count());
        start = end;
    }
    lines
}

pub(super) fn draw(paragraph: &Paragraph, room: Room) -> Drawn {
    let blocks: Vec<Placed> = paragraph.blocks.iter().map(|it| block::lay_out(it, room, Sizing::Shrink)).collect();
    let widths = item_widths(paragraph, |index| blocks[index].outer_size()[0]);
    let mut drawn = Drawn::default();
    let breaks_words = |span: &Span| breaks_words(span, &["anywhere", "break-word"]);
    for range in break_into_lines(&paragraph.items, &widths, room.width, breaks_words) {
        // An empty line is as high as the text of its break.
        let ending = paragraph.items.get(range.end).filter(|item| item.kind == Kind::Break);
        let line = Line { items: &paragraph.items[range.clone()], widths: &widths[range], blocks: &blocks };
        let [above, below] = line.extent(ending.map_or(&paragraph.root, |item| &item.span));
        let free = room.width - line.widths.iter().sum::<f32>();
        let baseline = drawn.height + above;
        drawn.markup += &line.draw(indent(&paragraph.root, free), drawn.height, baseline);
        drawn.add_baselines(Some([baseline; 2]), 0.0);
        drawn.height = baseline + below;
    }
    drawn
}

/// How far from the left a line starts. One that is too long keeps to the side from which it is read.
fn indent(root: &Span, free: f32) -> f32 {
    let start = if root.style.get("direction") == "rtl" { free } else { 0.0 };
    match root.style.get("text-align") {
        _ if free < 0.0 => start,
        "left" => 0.0,
        "center" => free / 2.0,
        "right" => free,
        "end" => free - start,
        _ => start,
    }
}

struct Line<'a> {
    items: &'a [Item],
    widths: &'a [f32],
    blocks: &'a [Placed],
}

/// Items that are drawn together, and where they lie along the line.
struct Run<'a> {
    items: &'a [Item],
    left: f32,
    width: f32,
}

impl Line<'_> {
    /// The room that the line needs above and below its baseline, given that it needs that of `least`.
    fn extent(&self, least: &Span) -> [f32; 2] {
        let ([mut above, mut below], mut height) = (least.extent, 0.0_f32);
        for item in self.items {
            above = above.max(item.span.extent[0]);
            below = below.max(item.span.extent[1]);
            if let Kind::Block(index) = item.kind {
                let block = &self.blocks[index];
                height = height.max(block.outer_size()[1]);
                if let Some(ascent) = ascent(block, &item.span) {
                    above = above.max(ascent);
                    below = below.max(block.outer_size()[1] - ascent);
                }
            }
        }
        [above, below.max(height - above)]
    }

    /// From left to right.
    fn runs(&self, mut left: f32) -> Vec<Run<'_>> {
        let mut widths = self.widths.iter();
        let logical: Vec<(&[Item], f32)> =
            self.items.chunk_by(Item::joins).map(|items| (items, widths.by_ref().take(items.len()).sum())).collect();
        let levels: Vec<_> = logical.iter().map(|(items, _)| items[0].level).collect();
        let mut runs = Vec::new();
        for (items, width) in BidiInfo::reorder_visual(&levels).into_iter().map(|index| logical[index]) {
            runs.push(Run { items, left, width });
            left += width;
        }
        runs
    }

    fn draw(&self, left: f32, top: f32, baseline: f32) -> String {
        let runs = self.runs(left);
        let mut markup = backgrounds(&runs, baseline);
        for run in runs {
            let Item { kind, span, level, synthesis, .. } = &run.items[0];
            if let Kind::Block(index) = *kind {
                let block = &self.blocks[index];
                markup += &block.draw(run.left, ascent(block, span).map_or(top, |ascent| baseline - ascent));
            } else if kind.is_text() {
                let text: String = run.items.iter().filter_map(|item| item.kind.character()).collect();
                // resvg reads a line from the left, so punctuation at the ends needs telling which way it runs.
                let text = if level.is_rtl() { format!("\u{200f}{text}\u{200f}") } else { text };
                markup += &paint::text(&text, span, *synthesis, [run.left, baseline - span.raised], "start");
            }
        }
        markup
    }
}

/// How far a block reaches above the line's baseline; `None` if it hangs from the line's top.
fn ascent(block: &Placed, span: &Span) -> Option<f32> {
    let height = block.outer_size()[1];
    let ascent = match block.style.get("vertical-align") {
        "top" => return None,
        "text-top" => span.metrics.ascent,
        "middle" => height / 2.0 + span.style.font_size / 4.0,
        "bottom" | "text-bottom" => height - span.metrics.descent,
        _ => block.baseline().unwrap_or(height),
    };
    Some(ascent + span.raised)
}

/// Those of the inline elements, each in one piece, and the outer ones first.
fn backgrounds(runs: &[Run], baseline: f32) -> String {
    let mut pieces: Vec<(&Rc<Span>, [f32; 2])> = Vec::new();
    for run in runs {
        let spans = std::iter::successors(Some(&run.items[0].span), |span| span.parent.as_ref());
        let painted: Vec<_> = spans.filter(|span| span.parent.is_some() && paint::has_box(&span.style)).collect();
        for span in painted.into_iter().rev() {
            match pieces.iter_mut().rfind(|(other, _)| Rc::ptr_eq(other, span)) {
                Some((_, [_, right])) => *right = run.left + run.width,
                None => pieces.push((span, [run.left, run.left + run.width])),
            }
        }
    }
    let draw = |(span, [left, right]): (&Rc<Span>, [f32; 2])| {
        let above = span.metrics.ascent + block::edge_width(&span.style, "top", None);
        let below = span.metrics.descent + block::edge_width(&span.style, "bottom", None);
        paint::background_and_border(&span.style, [left, baseline - span.raised - above, right - left, above + below])
    };
    pieces.into_iter().map(draw).collect()
}
