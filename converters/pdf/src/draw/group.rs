//! Transparency groups and soft masks, as hayro announces them.
//!
//! hayro announces a group before each image, and before the clip of each form that is a group. It does
//! not say whether that is isolated or knocks out, so [`mark`] has the form's own content say so.

use std::rc::Rc;

use hayro::hayro_interpret::SoftMask;
use hayro::hayro_syntax::object::Dict;

use super::area::Area;
use super::brush::Source;
use super::canvas::{Canvas, Kind};
use super::device::{Compositing, Painter};
use super::mask::Mask;
use crate::object;

const ISOLATED: &str = "glovebox.Isolated";
const KNOCKOUT: &str = "glovebox.Knockout";

/// The instructions to put before those of `form`, which tell the drawer what kind of group it is.
pub(crate) fn mark(form: &Dict) -> String {
    let group = object::dict(form, "Group");
    let tags = [("I", ISOLATED), ("K", KNOCKOUT)].into_iter().filter(|(key, _)| group.get(key) == Some(true));
    tags.map(|(_, tag)| format!("/{tag} BMC EMC\n")).collect()
}

/// A group that has been announced and not yet ended.
pub(super) struct Group<'a> {
    compositing: Compositing<'a>,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    /// An image or a form's clip comes next.
    Announced,
    /// Its parts go straight onto the layer below, which looks the same.
    Direct,
    Layered,
}

impl<'a> Painter<'a, '_> {
    pub(super) fn announce_group(&mut self, compositing: Compositing<'a>) {
        self.groups.push(Group { compositing, stage: Stage::Announced });
    }

    /// How to lay an image down. It is all of its group, so it needs no layer.
    pub(super) fn image_compositing(&self) -> Compositing<'a> {
        match self.groups.last() {
            Some(Group { compositing, stage: Stage::Announced }) => compositing.clone(),
            _ => Compositing::PLAIN,
        }
    }

    /// Starts the group that was just announced, if one was, now that its clip bounds it.
    pub(super) fn start_group(&mut self) {
        let Some(group) = self.groups.last_mut().filter(|group| group.stage == Stage::Announced) else { return };
        group.stage = Stage::Direct;
        if !group.compositing.is_plain() || self.shapes.layers.top.is_knockout {
            self.give_group_a_layer();
        }
    }

    pub(super) fn note_mark(&mut self, tag: &[u8]) {
        if tag == ISOLATED.as_bytes() && self.give_group_a_layer() {
            self.shapes.layers.top.is_isolated = true;
        } else if tag == KNOCKOUT.as_bytes() && self.give_group_a_layer() {
            self.shapes.layers.top.is_knockout = true;
        }
    }

    /// Has `draw` paint an isolated group.
    pub(super) fn isolate(&mut self, draw: impl FnOnce(&mut Self)) {
        self.announce_group(Compositing::PLAIN);
        self.note_mark(ISOLATED.as_bytes());
        draw(self);
        self.end_group();
    }

    /// Returns whether there is a group.
    fn give_group_a_layer(&mut self) -> bool {
        let Some(group) = self.groups.last_mut() else { return false };
        if group.stage != Stage::Layered {
            group.stage = Stage::Layered;
            self.shapes.layers.push(self.shapes.window());
        }
        true
    }

    pub(super) fn end_group(&mut self) {
        let Some(Group { compositing, stage: Stage::Layered }) = self.groups.pop() else { return };
        let Some(canvas) = self.shapes.layers.pop().map(Rc::new) else { return };
        let rows =
            canvas.inked().map(|(columns, y)| Area { left: columns.start, top: y, right: columns.end, bottom: y + 1 });
        let area = rows.fold(Area::default(), Area::union);
        if area.is_empty() {
            return;
        }
        let brush = self.brush(Source::Canvas(canvas.clone()), area, &compositing);
        for (columns, y) in canvas.inked() {
            self.shapes.layers.merge(&brush, columns.clone(), y, canvas.shape(columns, y));
        }
    }

    /// A soft mask that is good for `area`. It is drawn only there, unless it is then needed elsewhere too.
    pub(super) fn mask(&mut self, mask: &SoftMask<'a>, area: Area) -> Rc<Mask> {
        let area = match self.kept.mask.take().filter(|(kept, _)| kept == mask) {
            Some((kept, drawn)) if drawn.canvas.area().contains(area) => {
                self.kept.mask = Some((kept, drawn.clone()));
                return drawn;
            }
            Some(_) => Area::of_size(self.shapes.size()),
            None => area,
        };
        let mut painter = self.another(self.shapes.size(), Canvas::new(area, Kind::Clear));
        mask.interpret(&mut painter);
        let drawn = Rc::new(Mask::new(mask, painter.finish()));
        self.kept.mask = Some((mask.clone(), drawn.clone()));
        drawn
    }
}
