//! Refuses an SVG that would take resvg deeper than the stack allows.
//!
//! resvg caps the nesting of groups, but not that of text, nor a chain of masks, clips, patterns,
//! markers or filters of which each refers to the next.

use std::collections::HashMap;

use glovebox_protocol::Failure;
use resvg::usvg::roxmltree::{Document, Node};

/// Elements within elements, or references after references.
pub(super) const MAX: u32 = 1024;

pub(super) fn check(document: &Document) -> Result<(), Failure> {
    let by_id = super::markup::elements_by_id(document);
    let mut walk = Walk { by_id, heights: vec![None; document.descendants().len()] };
    let too_deep = || Failure::limit(format_args!("the SVG nests its elements or references over {MAX} deep"));
    walk.height(document.root_element(), MAX).map(drop).ok_or_else(too_deep)
}

struct Walk<'a, 'input> {
    by_id: HashMap<&'a str, Node<'a, 'input>>,
    /// By node: the length of the longest way down from it, once it has been entered.
    heights: Vec<Option<u32>>,
}

impl<'a, 'input> Walk<'a, 'input> {
    /// `None` if that is more than `room`. A loop counts once round, as resvg breaks it too.
    fn height(&mut self, node: Node<'a, 'input>, room: u32) -> Option<u32> {
        let slot = node.id().get_usize();
        if let Some(height) = self.heights[slot] {
            return (height <= room).then_some(height);
        }
        self.heights[slot] = Some(0);
        let room = room.checked_sub(1)?;
        let mut below = 0;
        for next in node.children().filter(Node::is_element).chain(self.referred_to(node)) {
            below = below.max(self.height(next, room)?);
        }
        self.heights[slot] = Some(below + 1);
        Some(below + 1)
    }

    fn referred_to(&self, node: Node<'a, 'input>) -> Vec<Node<'a, 'input>> {
        let addresses = super::markup::addresses(node).into_iter();
        addresses.filter_map(|address| self.by_id.get(address.strip_prefix('#')?).copied()).collect()
    }
}
