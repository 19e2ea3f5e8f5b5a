//! Tables: columns as wide as their content asks, and rows as high as their cells.

use std::ops::Range;

use super::block::{self, Bounds, Drawn, Placed, Room, Sizing};
use super::boxes::Block;
use super::paint;
use crate::css::Style;

/// A table without rows is laid out as a block.
pub(super) fn has_rows(block: &Block) -> bool {
    let is_part = |child: &Block| child.display().starts_with("table-");
    matches!(block.display(), "table" | "inline-table") && block.children().iter().any(is_part)
}

struct Grid<'a> {
    rows: Vec<Row<'a>>,
    cells: Vec<Cell<'a>>,
    column_count: usize,
    /// Around each cell. Where borders collapse it is negative, so that they overlap.
    spacing: f32,
}

struct Row<'a> {
    /// Cells that stand in no row, and a caption, make a row that has no style.
    style: Option<&'a Style>,
    cells: &'a [Block],
}

fn rows_of(parent: &Block) -> Vec<Row<'_>> {
    let is_cell = |block: &Block| block.display() == "table-cell";
    let mut rows = Vec::new();
    for blocks in parent.children().chunk_by(|one, next| is_cell(one) && is_cell(next)) {
        match &blocks[0] {
            group if group.display().ends_with("-group") => rows.extend(rows_of(group)),
            row if row.display() == "table-row" => rows.push(Row { style: Some(&row.style), cells: row.children() }),
            _ => rows.push(Row { style: None, cells: blocks }),
        }
    }
    rows
}

struct Cell<'a> {
    block: &'a Block,
    columns: Range<usize>,
    rows: Range<usize>,
}

impl<'a> Grid<'a> {
    fn new(table: &'a Block) -> Self {
        let rows = rows_of(table);
        // For each column, the first row in which it is free.
        let (mut cells, mut free_from) = (Vec::new(), Vec::<usize>::new());
        for (top, row) in rows.iter().enumerate() {
            let mut left = 0;
            for block in row.cells {
                left += free_from.iter().skip(left).take_while(|&&first| first > top).count();
                let (right, bottom) = (left + block.spans[0], rows.len().min(top + block.spans[1]));
                free_from.resize(free_from.len().max(right), 0);
                free_from[left..right].fill(bottom);
                cells.push(Cell { block, columns: left..right, rows: top..bottom });
                left = right;
            }
        }
        for cell in cells.iter_mut().filter(|cell| cell.block.display() == "table-caption") {
            cell.columns = 0..free_from.len();
        }
        let spacing = match table.style.get("border-collapse") {
            "collapse" => -cells.last().map_or(0.0, |cell| block::border_width(&cell.block.style, "top")),
            _ => table.style.length("border-spacing", None).unwrap_or(0.0),
        };
        Self { rows, cells, column_count: free_from.len(), spacing }
    }

    /// The size of some columns or rows, with the spacing between them.
    fn span(&self, tracks: &[f32]) -> f32 {
        tracks.iter().map(|size| size + self.spacing).sum::<f32>() - self.spacing
    }

    /// Enlarges columns or rows until each cell has the size that it needs.
    fn fit(&self, tracks: &mut [f32], mut needs: Vec<(Range<usize>, f32)>) {
        needs.sort_by_key(|(range, _)| range.len());
        for (range, needed) in needs {
            let missing = needed - self.span(&tracks[range.clone()]);
            let weights = tracks[range.clone()].to_vec();
            share_out(&mut tracks[range], missing, &weights);
        }
    }

    /// The least and the greatest width of each column. `room` gives percentages a meaning.
    fn column_widths(&self, room: Option<f32>) -> [Vec<f32>; 2] {
        [0, 1].map(|which| {
            let need = |cell: &Cell| {
                let bounds = Bounds::of_width(&cell.block.style, room);
                let [least, most] = block::content_widths(cell.block).map(|width| width + bounds.edges);
                (cell.columns.clone(), [least, bounds.decide(most).max(least)][which])
            };
            let mut columns = vec![0.0; self.column_count];
            self.fit(&mut columns, self.cells.iter().map(need).collect());
            columns
        })
    }

    fn columns(&self, room: f32) -> Vec<f32> {
        let [mut columns, mut most] = self.column_widths(Some(room));
        let spare = |columns: &[f32]| room - self.span(columns) - 2.0 * self.spacing;
        let wishes: Vec<f32> = most.iter().zip(&columns).map(|(most, least)| (most - least).max(0.0)).collect();
        let granted = spare(&columns).min(wishes.iter().sum());
        share_out(&mut columns, granted, &wishes);
        // What is still left goes to the columns that were given no width.
        for cell in self.cells.iter().filter(|cell| cell.block.style.get("width") != "auto") {
            most[cell.columns.clone()].fill(0.0);
        }
        let left_over = spare(&columns);
        share_out(&mut columns, left_over, &most);
        columns
    }
}

/// Adds `amount`, if it is positive, in proportion to `weights`, or evenly if they are all zero.
fn share_out(sizes: &mut [f32], amount: f32, weights: &[f32]) {
    let total: f32 = weights.iter().sum();
    for (size, weight) in sizes.iter_mut().zip(weights) {
        *size += amount.max(0.0) * if total > 0.0 { weight / total } else { 1.0 / weights.len() as f32 };
    }
}

pub(super) fn widths(table: &Block) -> [f32; 2] {
    let grid = Grid::new(table);
    grid.column_widths(None).map(|columns| grid.span(&columns) + 2.0 * grid.spacing)
}

pub(super) fn draw(table: &Block, room: Room) -> Drawn {
    let grid = Grid::new(table);
    let columns = grid.columns(room.width);
    let lay_out = |cell: &Cell| {
        let width = grid.span(&columns[cell.columns.clone()]);
        block::lay_out(cell.block, Room { height: None, ..room }, Sizing::Exactly(width))
    };
    let placed: Vec<Placed> = grid.cells.iter().map(lay_out).collect();

    let mut rows: Vec<f32> = grid
        .rows
        .iter()
        .map(|row| row.style.and_then(|style| style.length("height", room.height)).unwrap_or(0.0))
        .collect();
    grid.fit(&mut rows, grid.cells.iter().zip(&placed).map(|(cell, it)| (cell.rows.clone(), it.size[1])).collect());
    let (spare, weights) = (room.height.unwrap_or(0.0) - grid.span(&rows) - 2.0 * grid.spacing, rows.clone());
    share_out(&mut rows, spare, &weights);

    let start = |before: &[f32]| grid.span(before) + 2.0 * grid.spacing;
    let mut drawn = Drawn::default();
    for (cell, mut placed) in grid.cells.iter().zip(placed) {
        let [x, y] = [start(&columns[..cell.columns.start]), start(&rows[..cell.rows.start])];
        placed.size[1] = grid.span(&rows[cell.rows.clone()]);
        placed.margins = [0.0; 4];
        let free = placed.size[1] - placed.content.height - Bounds::of_height(&placed.style, room).edges;
        placed.inset[1] += match placed.style.get("vertical-align") {
            "middle" => free / 2.0,
            "bottom" => free,
            _ => 0.0,
        };
        let row_colour = grid.rows[cell.rows.start].style.and_then(|style| style.colour("background-color"));
        drawn.markup += &paint::rectangle([x, y, placed.size[0], placed.size[1]], 0.0, row_colour);
        drawn.add(&placed, x, y);
    }
    drawn.height = start(&rows);
    drawn
}
