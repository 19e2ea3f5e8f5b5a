//! Content that shows by a rule on several layers: ISO 32000-2, 8.11.2.2.
//!
//! hayro ignores a visibility expression, and any rule that is not an object of its own. So these are
//! decided here, and copied as a rule that always or never holds.

use std::collections::HashSet;

use hayro::hayro_syntax::object::{Array, Dict, MaybeRef, Name, ObjRef, Object};
use hayro::hayro_syntax::xref::XRef;

use crate::object;

/// Expressions can refer to each other, in a loop too. A real one has a few terms.
const MAX_TERMS: u32 = 256;

pub fn is_rule(dict: &Dict) -> bool {
    dict.get::<Name>("Type").as_deref() == Some(b"OCMD")
}

/// Whether `holder` has a rule under `key` that hayro would not follow.
pub fn is_misread(holder: &Dict, key: &[u8]) -> bool {
    holder
        .get::<Dict>(key)
        .is_some_and(|rule| is_rule(&rule) && (rule.contains_key("VE") || holder.get_ref(key).is_none()))
}

/// Which layers are on when the document is opened.
pub struct Layers<'a> {
    xref: &'a XRef,
    off: HashSet<ObjRef>,
}

impl<'a> Layers<'a> {
    pub fn new(xref: &'a XRef) -> Self {
        let properties = object::dict(&xref.get(xref.root_id()).unwrap_or_default(), "OCProperties");
        let defaults = object::dict(&properties, "D");
        let mut off = HashSet::new();
        if object::name(&defaults, "BaseState") == "OFF" {
            let on: HashSet<_> = references(&defaults, "ON").into_iter().collect();
            off.extend(references(&properties, "OCGs").into_iter().filter(|layer| !on.contains(layer)));
        }
        off.extend(references(&defaults, "OFF"));
        Self { xref, off }
    }

    pub fn shows(&self, rule: &Dict<'a>) -> bool {
        let mut terms_left = MAX_TERMS;
        if let Some(shows) = rule.get("VE").and_then(|expression| self.evaluate(&expression, &mut terms_left)) {
            return shows;
        }
        let are_on: Vec<_> = references(rule, "OCGs").iter().map(|layer| !self.off.contains(layer)).collect();
        match object::name(rule, "P").as_str() {
            _ if are_on.is_empty() => true,
            "AllOn" => !are_on.contains(&false),
            "AnyOff" => are_on.contains(&false),
            "AllOff" => !are_on.contains(&true),
            _ => are_on.contains(&true),
        }
    }

    /// `None` if it is malformed.
    fn evaluate(&self, expression: &Array<'a>, terms_left: &mut u32) -> Option<bool> {
        let operator = expression.flex_iter().next::<Name>()?;
        let mut values = Vec::new();
        for operand in expression.raw_iter().skip(1) {
            *terms_left = terms_left.checked_sub(1)?;
            match operand {
                MaybeRef::NotRef(Object::Array(inner)) => values.push(self.evaluate(&inner, terms_left)?),
                MaybeRef::NotRef(_) => {}
                MaybeRef::Ref(reference) => match self.xref.get(reference.into()) {
                    Some(Object::Array(inner)) => values.push(self.evaluate(&inner, terms_left)?),
                    Some(Object::Dict(_)) => values.push(!self.off.contains(&reference)),
                    // A layer that has been deleted has no say.
                    _ => {}
                },
            }
        }
        match (&*operator, &values[..]) {
            (b"Not", [value]) => Some(!value),
            (b"And", [_, ..]) => Some(!values.contains(&false)),
            (b"Or", [_, ..]) => Some(values.contains(&true)),
            _ => None,
        }
    }
}

/// The layers under `key`, which has one or a list.
fn references(dict: &Dict, key: &str) -> Vec<ObjRef> {
    match dict.get::<Array>(key) {
        Some(list) => list.raw_iter().filter_map(|item| item.as_obj_ref()).collect(),
        None => dict.get_ref(key).into_iter().collect(),
    }
}
