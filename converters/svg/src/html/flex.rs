//! One row or column of flex items. draw.io places each label as the only item of a row.

use super::block::{self, Bounds, Drawn, Placed, Room, Sizing};
use super::boxes::Block;
use crate::css::Style;

pub(super) fn is_row(block: &Block) -> bool {
    block.display().ends_with("flex") && block.style.get("flex-direction") == "row"
}

fn gap(container: &Block) -> f32 {
    container.style.length("gap", None).unwrap_or(0.0)
}

fn all_gaps(container: &Block) -> f32 {
    gap(container) * container.children().len().saturating_sub(1) as f32
}

pub(super) fn row_widths(container: &Block) -> [f32; 2] {
    let widths = container.children().iter().map(block::outer_widths);
    widths.fold([all_gaps(container); 2], |[least, most], item| [least + item[0], most + item[1]])
}

pub(super) fn draw(container: &Block, room: Room) -> Drawn {
    let (style, children) = (&container.style, container.children());
    let stretches = matches!(style.get("align-items"), "normal" | "stretch");
    let (main, cross) = if is_row(container) { (0, 1) } else { (1, 0) };
    let sizings = match (is_row(container), stretches) {
        (true, _) => item_widths(container, room.width).into_iter().map(Sizing::Exactly).collect(),
        (false, true) => vec![Sizing::Fill; children.len()],
        (false, false) => vec![Sizing::Shrink; children.len()],
    };
    let items = children.iter().zip(sizings).map(|(item, sizing)| block::lay_out(item, room, sizing));
    let items: Vec<Placed> = items.collect();

    let used = all_gaps(container) + items.iter().map(|item| item.outer_size()[main]).sum::<f32>();
    let tallest = items.iter().map(|item| item.outer_size()[1]).fold(0.0, f32::max);
    let size = [room.width, room.height.unwrap_or(if is_row(container) { tallest } else { used })];
    let (mut along, between) = justify(style, size[main] - used, items.len() as f32);
    let mut drawn = Drawn::default();
    drawn.height = size[1];
    for mut item in items {
        let free = size[cross] - item.outer_size()[cross];
        if stretches && is_row(container) && item.style.get("height") == "auto" {
            item.size[1] = (item.size[1] + free).max(0.0);
        }
        let mut corner = [along; 2];
        corner[cross] = free * share_before(style.get("align-items"));
        drawn.add(&item, corner[0], corner[1]);
        along += item.outer_size()[main] + gap(container) + between;
    }
    drawn
}

/// How much of the free room goes before what is aligned.
fn share_before(alignment: &str) -> f32 {
    match alignment {
        "center" => 0.5,
        "end" | "flex-end" | "right" => 1.0,
        _ => 0.0,
    }
}

/// The room before the first item, and that between two.
fn justify(style: &Style, free: f32, count: f32) -> (f32, f32) {
    let spare = free.max(0.0);
    match style.get("justify-content") {
        "space-between" => (0.0, spare / (count - 1.0).max(1.0)),
        "space-around" => (spare / count / 2.0, spare / count),
        "space-evenly" => (spare / (count + 1.0), spare / (count + 1.0)),
        alignment => (free * share_before(alignment), 0.0),
    }
}

/// The width of each item in a row: that of its content, grown or shrunk to fill the room.
fn item_widths(container: &Block, room: f32) -> Vec<f32> {
    let mut free = room - all_gaps(container);
    // For each item: its width, how much of that it can give up, and its share of what is spare.
    let mut items = Vec::new();
    for item in container.children() {
        let (style, bounds) = (&item.style, Bounds::of_width(&item.style, Some(room)));
        let [least, most] = block::content_widths(item).map(|width| width + bounds.edges);
        let (width, [_, right, _, left]) = (bounds.decide(most), block::margins(style, Some(room)));
        let least = style.length("min-width", Some(room)).unwrap_or(if block::clips(style) { 0.0 } else { least });
        free -= left + width + right;
        items.push([width, (width - least.max(bounds.edges)).max(0.0), style.length("flex-grow", None).unwrap_or(0.0)]);
    }
    let total = |part: usize| items.iter().map(|item| item[part]).sum::<f32>();
    let shrunk = if free < 0.0 { (-free / total(1)).min(1.0) } else { 0.0 };
    let grown = free.max(0.0) / total(2).max(1.0);
    items.iter().map(|[width, slack, growth]| width - slack * shrunk + growth * grown).collect()
}
