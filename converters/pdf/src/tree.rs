//! The page tree: which pages there are, and the geometry that each inherits.
//!
//! hayro's own walk passes over a missing, repeated or looping node, which renumbers the pages.

use glovebox_common::Context;
use glovebox_media::WarningKind;
use glovebox_protocol::Failure;
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Object, ObjectIdentifier};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};

use super::object;

/// What viewers take for a page without a size.
const LETTER: Rect = Rect::new(0.0, 0.0, 612.0, 792.0);
/// Some writers make a list of the tree, a level for each few pages.
const MAX_DEPTH: usize = 500;
/// A tree that shares its branches can claim billions of pages in a kilobyte.
const MAX_NODES: usize = 500_000;

/// A page, with all that it inherits.
pub(super) struct Leaf<'a> {
    pub dict: Dict<'a>,
    pub resources: Dict<'a>,
    /// The visible part, in the page's own units.
    pub bounds: Rect,
    /// Clockwise.
    pub quarter_turns: u8,
    /// Points to the unit.
    pub unit: f64,
}

impl Leaf<'_> {
    /// The upright width and height.
    pub fn points(&self) -> [f64; 2] {
        let [width, height] = [self.bounds.width(), self.bounds.height()].map(|side| side * self.unit);
        if self.quarter_turns.is_multiple_of(2) { [width, height] } else { [height, width] }
    }

    /// The upright page.
    pub fn area(&self) -> Rect {
        let [width, height] = self.points();
        Rect::new(0.0, 0.0, width, height)
    }

    /// From the page's own units to points from the top left corner of the upright page.
    pub fn upright(&self) -> Affine {
        let Rect { x0, y0, x1, y1 } = self.bounds;
        Affine::scale(self.unit)
            * Affine::new(match self.quarter_turns {
                0 => [1.0, 0.0, 0.0, -1.0, -x0, y1],
                1 => [0.0, 1.0, 1.0, 0.0, -y0, -x0],
                2 => [-1.0, 0.0, 0.0, 1.0, x1, -y0],
                _ => [0.0, -1.0, -1.0, 0.0, y1, x1],
            })
    }

    /// Whether hayro would show the same part of the page.
    pub fn agrees_with(&self, page: &Page) -> bool {
        page.intersected_crop_box().to_kurbo() == self.bounds
    }
}

/// The attributes that pass down the tree.
#[derive(Clone, Default)]
struct Inherited<'a> {
    media: Option<Rect>,
    crop: Option<Rect>,
    degrees: i32,
    resources: Dict<'a>,
}

impl<'a> Inherited<'a> {
    fn at(&self, node: &Dict<'a>) -> Self {
        Self {
            media: object::rect(node, "MediaBox").filter(has_area).or(self.media),
            crop: object::rect(node, "CropBox").or(self.crop),
            degrees: node.get("Rotate").unwrap_or(self.degrees),
            resources: node.get("Resources").unwrap_or_else(|| self.resources.clone()),
        }
    }

    fn leaf(self, dict: Dict<'a>) -> Leaf<'a> {
        let media = self.media.unwrap_or(LETTER);
        Leaf {
            resources: self.resources,
            bounds: self.crop.map(|crop| crop.intersect(media)).filter(has_area).unwrap_or(media),
            quarter_turns: if self.degrees % 90 == 0 { (self.degrees / 90).rem_euclid(4) as u8 } else { 0 },
            unit: dict.get("UserUnit").filter(|unit: &f64| unit.is_normal() && *unit > 0.0).unwrap_or(1.0),
            dict,
        }
    }
}

fn has_area(rect: &Rect) -> bool {
    rect.is_finite() && rect.size().min_side() > 0.01
}

/// The pages in order, with `None` for each that the file has lost.
#[derive(Default)]
pub(super) struct Tree<'a> {
    pub leaves: Vec<Option<Leaf<'a>>>,
    ancestors: Vec<Option<ObjectIdentifier>>,
    nodes: usize,
}

impl<'a> Tree<'a> {
    pub fn read(pdf: &'a Pdf, cx: &Context) -> Result<Self, Failure> {
        let mut tree = Self::default();
        match object::catalog(pdf).get::<Dict>("Pages") {
            Some(root) => tree.walk(root, &Inherited::default())?,
            None => {
                cx.warn(WarningKind::Repaired, "the PDF's list of pages is lost; they are taken in the file's order");
                tree.leaves = pdf.pages().iter().map(|page| Some(stray(page))).collect();
            }
        }
        if tree.leaves.is_empty() {
            return Err(Failure::corrupt("the PDF has no pages"));
        }
        Ok(tree)
    }

    pub fn count(&self) -> u32 {
        self.leaves.len() as u32
    }

    /// The page of this number, from 1.
    pub fn leaf(&self, number: u32) -> Result<&Leaf<'a>, Failure> {
        let leaf = self.leaves.get(number as usize - 1).and_then(Option::as_ref);
        leaf.ok_or_else(|| Failure::corrupt(format_args!("page {number} is missing: the PDF is damaged or cut short")))
    }

    fn walk(&mut self, node: Dict<'a>, above: &Inherited<'a>) -> Result<(), Failure> {
        let inherited = above.at(&node);
        let Some(kids) = node.get::<Array>("Kids").filter(|_| object::name(&node, "Type") != "Page") else {
            self.leaves.push(is_page(&node).then(|| inherited.leaf(node)));
            return Ok(());
        };
        self.ancestors.push(node.obj_id());
        let mut references = kids.raw_iter().filter_map(|kid| kid.as_obj_ref());
        if references.any(|kid| self.ancestors.contains(&Some(kid.into()))) || self.ancestors.len() > MAX_DEPTH {
            return Err(Failure::corrupt("the PDF's tree of pages loops, or never ends"));
        }
        let start = self.leaves.len();
        for kid in object::items(&kids) {
            self.nodes += 1;
            if self.nodes > MAX_NODES {
                return Err(Failure::limit(format_args!("the PDF's tree of pages has over {MAX_NODES} entries")));
            }
            match kid {
                Some(Object::Dict(kid)) => self.walk(kid, &inherited)?,
                _ => self.leaves.push(None),
            }
        }
        self.ancestors.pop();
        self.drop_uncounted(start, node.get("Count"));
        Ok(())
    }

    /// A dangling entry is no lost page if the node's own count is met without it.
    fn drop_uncounted(&mut self, start: usize, count: Option<usize>) {
        let under = &self.leaves[start..];
        if count.is_some_and(|count| count < under.len() && count == under.iter().flatten().count()) {
            self.leaves.extract_if(start.., |leaf| leaf.is_none()).for_each(drop);
        }
    }
}

fn is_page(node: &Dict) -> bool {
    object::name(node, "Type") == "Page" || node.contains_key("Contents") || !node.contains_key("Type")
}

/// A page that hayro found by searching the file.
fn stray<'a>(page: &Page<'a>) -> Leaf<'a> {
    let parent = Inherited::default().at(&object::dict(page.raw(), "Parent"));
    parent.at(page.raw()).leaf(page.raw().clone())
}
