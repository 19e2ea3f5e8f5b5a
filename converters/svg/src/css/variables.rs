//! Custom properties, and `var()`.

use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::{self, Replacement};

/// Variables that each repeat the one before grow exponentially. A longer value is invalid, as in browsers.
const MAX_VALUE_BYTES: usize = 64 << 10;

/// The variables that one element changes, over those that it inherits.
#[derive(Default)]
pub(super) struct Variables {
    /// `None` is an invalid value, which hides an inherited one.
    own: HashMap<String, Option<String>>,
    inherited: Option<Rc<Variables>>,
}

impl Variables {
    /// The variables of an element that declares `declared`. They are `inherited` itself if nothing changes.
    pub fn declare(inherited: &Rc<Self>, declared: &HashMap<&str, &str>) -> Rc<Self> {
        let mut variables = Self { own: HashMap::new(), inherited: Some(inherited.clone()) };
        // In order, so that a loop or a chain that is too long gives the same picture each time.
        let mut names: Vec<&str> = declared.keys().copied().collect();
        names.sort_unstable();
        for name in names {
            variables.resolve(name, declared, &mut Resolving::default(), 0);
        }
        variables.own.retain(|name, value| value.as_deref() != inherited.get(name));
        if variables.own.is_empty() { inherited.clone() } else { Rc::new(variables) }
    }

    fn get(&self, name: &str) -> Option<&str> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.inherited.as_deref());
        scopes.find_map(|scope| scope.own.get(name))?.as_deref()
    }

    /// Works out one of the declared variables, after those that it uses.
    fn resolve(&mut self, name: &str, declared: &HashMap<&str, &str>, state: &mut Resolving, depth: u32) {
        let Some(&text) = declared.get(name).filter(|_| !self.own.contains_key(name)) else { return };
        if let Some(start) = state.open.iter().position(|open| open == name) {
            return state.in_loop.extend_from_slice(&state.open[start..]);
        }
        state.open.push(name.to_owned());
        let value = match text {
            "initial" => None,
            "inherit" | "unset" | "revert" => self.get(name).map(str::to_owned),
            _ => substitute(text, depth, &mut |used, depth| {
                self.resolve(used, declared, state, depth);
                self.get(used).map(str::to_owned)
            }),
        };
        state.open.pop();
        self.own.insert(name.to_owned(), value.filter(|_| !state.in_loop.iter().any(|looped| looped == name)));
    }

    /// `text` with its variables filled in; `None` if one has neither a value nor a fallback.
    pub fn substitute(&self, text: &str) -> Option<String> {
        substitute(text, 0, &mut |name, _| self.get(name).map(str::to_owned))
    }
}

#[derive(Default)]
struct Resolving {
    /// The variables that wait for the one at hand.
    open: Vec<String>,
    in_loop: Vec<String>,
}

pub(super) fn occur_in(text: &str) -> bool {
    text.as_bytes().windows(4).any(|letters| letters.eq_ignore_ascii_case(b"var("))
}

fn substitute(text: &str, depth: u32, value_of: &mut dyn FnMut(&str, u32) -> Option<String>) -> Option<String> {
    let mut added = 0;
    let filled = syntax::replace_functions(text, depth, &mut |function, arguments, depth| {
        if function != "var" {
            return Replacement::Keep;
        }
        let value = match syntax::split_once(arguments, b',') {
            Some((name, fallback)) => value_of(name, depth).or_else(|| substitute(fallback, depth, value_of)),
            None => value_of(arguments, depth),
        };
        added += value.as_ref().map_or(0, String::len);
        match value {
            // The space keeps the value from joining the next word, as in `var(--number)px`.
            Some(value) if added <= MAX_VALUE_BYTES => Replacement::Text(value + " "),
            _ => Replacement::Invalid,
        }
    })?;
    Some(filled.trim().to_owned())
}
