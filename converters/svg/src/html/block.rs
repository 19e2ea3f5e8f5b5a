//! The box model: how large a block is, and how blocks stack.

use std::rc::Rc;

use super::boxes::{Block, Content};
use super::{flex, lines, paint, table};
use crate::css::Style;

pub(super) const SIDES: [&str; 4] = ["top", "right", "bottom", "left"];

/// The content box of the block around. Its height is known only if it does not depend on its content.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub width: f32,
    pub height: Option<f32>,
}

/// How a block gets its width.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sizing {
    /// It fills the room, unless it has a width.
    Fill,
    /// It is as wide as its content, unless it has a width.
    Shrink,
    /// A flex container or a table has decided it, from border to border.
    Exactly(f32),
}

/// What is inside a block, from the corner of its content box.
#[derive(Default)]
pub(super) struct Drawn {
    pub markup: String,
    pub height: f32,
    /// Those of the first and the last line.
    pub baselines: Option<[f32; 2]>,
    /// The margins of the first and last child, where they reach out of the block.
    margins: [f32; 2],
}

impl Drawn {
    /// Notes the baselines of something that starts `top` below the corner.
    pub fn add_baselines(&mut self, baselines: Option<[f32; 2]>, top: f32) {
        if let Some([first, last]) = baselines {
            self.baselines = Some([self.baselines.map_or(top + first, |[first, _]| first), top + last]);
        }
    }

    /// Adds a block whose margins start at `x` and `y`.
    pub fn add(&mut self, block: &Placed, x: f32, y: f32) {
        self.markup += &block.draw(x, y);
        self.add_baselines(block.content.baselines, y + block.margins[0] + block.inset[1]);
    }
}

/// A block that has been laid out. Its height may still be stretched.
pub(super) struct Placed {
    pub style: Rc<Style>,
    /// From border to border.
    pub size: [f32; 2],
    /// In the order of [`SIDES`].
    pub margins: [f32; 4],
    /// From the corner of the border to that of the content.
    pub inset: [f32; 2],
    pub content: Drawn,
}

impl Placed {
    pub fn outer_size(&self) -> [f32; 2] {
        let [top, right, bottom, left] = self.margins;
        [left + self.size[0] + right, top + self.size[1] + bottom]
    }

    /// That of its last line, from the top of its margin, unless it hides what overflows.
    pub fn baseline(&self) -> Option<f32> {
        let [_, last] = self.content.baselines.filter(|_| !clips(&self.style))?;
        Some(self.margins[0] + self.inset[1] + last)
    }

    /// With the corner of its margin at `x` and `y`.
    pub fn draw(&self, x: f32, y: f32) -> String {
        let mut content = paint::moved(&self.content.markup, self.inset, "1");
        if clips(&self.style) {
            content = paint::clipped(&content, self.size);
        }
        let markup = paint::background_and_border(&self.style, [0.0, 0.0, self.size[0], self.size[1]]) + &content;
        paint::moved(&markup, [x + self.margins[3], y + self.margins[0]], self.style.get("opacity"))
    }
}

pub(super) fn clips(style: &Style) -> bool {
    style.get("overflow") != "visible"
}

pub(super) fn border_width(style: &Style, side: &str) -> f32 {
    let name = format!("border-{side}-width");
    match (style.get(&format!("border-{side}-style")), style.get(&name)) {
        ("none" | "hidden", _) => 0.0,
        (_, "thin") => 1.0,
        (_, "medium") => 3.0,
        (_, "thick") => 5.0,
        _ => style.length(&name, None).unwrap_or(0.0),
    }
}

/// The border and padding on one side. Percentages are of the width of the room.
pub(super) fn edge_width(style: &Style, side: &str, room: Option<f32>) -> f32 {
    border_width(style, side) + style.length(&format!("padding-{side}"), room).unwrap_or(0.0)
}

pub(super) fn margins(style: &Style, room: Option<f32>) -> [f32; 4] {
    SIDES.map(|side| style.length(&format!("margin-{side}"), room).unwrap_or(0.0))
}

/// What a style says of a block's `width` or `height`, from border to border.
pub(super) struct Bounds {
    pub wanted: Option<f32>,
    least: f32,
    most: f32,
    /// The borders and paddings.
    pub edges: f32,
}

impl Bounds {
    pub fn of_width(style: &Style, room: Option<f32>) -> Self {
        Self::new(style, "width", room, edge_width(style, "left", room) + edge_width(style, "right", room))
    }

    pub fn of_height(style: &Style, room: Room) -> Self {
        let edges = edge_width(style, "top", Some(room.width)) + edge_width(style, "bottom", Some(room.width));
        Self::new(style, "height", room.height, edges)
    }

    fn new(style: &Style, name: &str, room: Option<f32>, edges: f32) -> Self {
        let outside = if style.get("box-sizing") == "border-box" { 0.0 } else { edges };
        let size = |prefix| style.length(&format!("{prefix}{name}"), room).map(|size| size + outside);
        let least = size("min-").unwrap_or(0.0).max(edges);
        Self { wanted: size(""), least, most: size("max-").unwrap_or(f32::INFINITY), edges }
    }

    /// The size, given the one that the content would have with its edges.
    pub fn decide(&self, natural: f32) -> f32 {
        self.wanted.unwrap_or(natural).min(self.most).max(self.least)
    }
}

/// The least and the greatest width that a block's content can use.
pub(super) fn content_widths(block: &Block) -> [f32; 2] {
    *block.widths.get_or_init(|| match &block.content {
        Content::Lines(paragraph) => lines::widths(paragraph),
        Content::Picture { size: [width, height], .. } => {
            [block.style.length("height", None).map_or(*width, |wanted| wanted * width / height); 2]
        }
        Content::Blocks(_) if table::has_rows(block) => table::widths(block),
        Content::Blocks(_) if flex::is_row(block) => flex::row_widths(block),
        Content::Blocks(children) => {
            let widest = |[least, most]: [f32; 2], other: [f32; 2]| [least.max(other[0]), most.max(other[1])];
            children.iter().map(outer_widths).fold([0.0; 2], widest)
        }
    })
}

/// The same for the whole block, with its margins.
pub(super) fn outer_widths(block: &Block) -> [f32; 2] {
    let (bounds, [_, right, _, left]) = (Bounds::of_width(&block.style, None), margins(&block.style, None));
    content_widths(block).map(|width| left + bounds.decide(width + bounds.edges) + right)
}

fn width(block: &Block, room: f32, bounds: &Bounds, sizing: Sizing) -> f32 {
    let fitting = |room: f32| {
        let [least, most] = content_widths(block).map(|width| width + bounds.edges);
        room.min(most).max(least)
    };
    let is_picture = matches!(block.content, Content::Picture { .. });
    match (sizing, block.style.get("width"), block.display()) {
        (Sizing::Exactly(width), ..) => width,
        (_, _, "table" | "inline-table") => bounds.decide(fitting(room)).max(fitting(0.0)),
        (_, "min-content", _) => bounds.decide(fitting(0.0)),
        (_, "max-content", _) => bounds.decide(fitting(f32::INFINITY)),
        (Sizing::Shrink, ..) | (_, "fit-content", _) | (_, _, "table-cell") => bounds.decide(fitting(room)),
        (Sizing::Fill, ..) => bounds.decide(if is_picture { fitting(room) } else { room }),
    }
}

pub(super) fn lay_out(block: &Block, room: Room, sizing: Sizing) -> Placed {
    let style = &block.style;
    if matches!(block.content, Content::Lines(_)) && sizing == Sizing::Fill {
        // Lines have no box of their own, so percentages in them are of the block around.
        let content = content(block, room);
        let size = [room.width, content.height];
        return Placed { style: style.clone(), size, margins: [0.0; 4], inset: [0.0; 2], content };
    }
    let mut margins = margins(style, Some(room.width));
    let (across, down) = (Bounds::of_width(style, Some(room.width)), Bounds::of_height(style, room));
    let room_within_margins = room.width - margins[1] - margins[3];
    let width = width(block, room_within_margins, &across, sizing);
    if sizing == Sizing::Fill && style.get("margin-left") == "auto" {
        let share = if style.get("margin-right") == "auto" { 0.5 } else { 1.0 };
        margins[3] = (room_within_margins - width).max(0.0) * share;
    }

    let inside = Room { width: width - across.edges, height: down.wanted.map(|it| down.decide(it) - down.edges) };
    let inset = ["left", "top"].map(|side| edge_width(style, side, Some(room.width)));
    let is_in_flow = sizing == Sizing::Fill && matches!(block.display(), "block" | "list-item") && !clips(style);
    let mut content = if is_in_flow && matches!(block.content, Content::Blocks(_)) {
        stack(block.children(), inside, [inset[1] == 0.0, down.edges == inset[1] && down.wanted.is_none()])
    } else {
        content(block, inside)
    };
    margins[0] = collapse(margins[0], content.margins[0]);
    margins[2] = collapse(margins[2], content.margins[1]);
    if let Some((number, span)) = &block.marker {
        let baseline = content.baselines.map_or(span.extent[0], |[first, _]| first);
        content.markup += &paint::marker(*number, span, [-inset[0], baseline]);
    }
    let natural = content.height + down.edges;
    let height =
        if block.display().contains("table") { down.decide(natural).max(natural) } else { down.decide(natural) };
    Placed { style: style.clone(), size: [width, height], margins, inset, content }
}

/// The inside of a block that keeps its children's margins within it.
pub(super) fn content(block: &Block, room: Room) -> Drawn {
    match &block.content {
        Content::Lines(paragraph) => lines::draw(paragraph, room),
        Content::Picture { address, size } => {
            let height = room.height.unwrap_or(room.width * size[1] / size[0]);
            Drawn { markup: paint::picture(address, [room.width, height]), height, ..Drawn::default() }
        }
        Content::Blocks(_) if table::has_rows(block) => table::draw(block, room),
        Content::Blocks(_) if block.display().ends_with("flex") => flex::draw(block, room),
        Content::Blocks(children) => stack(children, room, [false; 2]),
    }
}

/// Puts blocks one below another. `open` says whether a margin reaches out through the top, and the bottom.
fn stack(children: &[Block], room: Room, open: [bool; 2]) -> Drawn {
    let (mut drawn, mut margin) = (Drawn::default(), 0.0);
    for child in children {
        let child = lay_out(child, room, Sizing::Fill);
        let [top, _, bottom, _] = child.margins;
        margin = collapse(margin, top);
        if child.size[1] == 0.0 && child.content.markup.is_empty() {
            margin = collapse(margin, bottom);
            continue;
        }
        if open[0] && drawn.height == 0.0 {
            drawn.margins[0] = std::mem::take(&mut margin);
        }
        drawn.add(&child, 0.0, drawn.height + margin - top);
        drawn.height += margin + child.size[1];
        margin = bottom;
    }
    if open[1] {
        drawn.margins[1] = margin;
    } else {
        drawn.height += margin;
    }
    drawn
}

/// The one margin that two make where they touch.
fn collapse(one: f32, other: f32) -> f32 {
    one.max(other).max(0.0) + one.min(other).min(0.0)
}
