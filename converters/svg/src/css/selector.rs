//! Selectors: reads them, and matches them against a document that nobody points at.

use std::rc::Rc;

use resvg::usvg::roxmltree::Node;

use super::{MAX_NESTING, syntax};

/// Matching goes one call deeper for each.
const MAX_COMPOUNDS: usize = 64;

#[derive(Clone)]
pub(super) struct Selector {
    /// From left to right, each with its relation to the one before it.
    compounds: Rc<[(Combinator, Vec<Test>)]>,
    /// Ids, classes and names.
    pub specificity: [u32; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Combinator {
    Descendant,
    Child,
    NextSibling,
    LaterSibling,
}

enum Test {
    Key(Key<String>),
    /// The operator is the character before `=`, or `=` itself.
    Attribute {
        name: String,
        comparison: Option<(char, String)>,
    },
    Root,
    Empty,
    /// Its place among its siblings is `step * n + offset` for some n.
    Nth {
        step: i64,
        offset: i64,
        from_end: bool,
        of_type: bool,
    },
    Is(Rc<[Selector]>),
    Where(Rc<[Selector]>),
    Not(Rc<[Selector]>),
    /// A state such as `:hover`, a pseudo-element, or a pseudo-class that is not known.
    Never,
}

/// Something that an element must have, by which its rules can be looked up.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key<T> {
    Id(T),
    Class(T),
    Name(T),
}

/// A list of selectors. `parent` is that of the rule in which it is nested.
pub(super) fn parse(text: &str, parent: Option<&Rc<[Selector]>>) -> Option<Rc<[Selector]>> {
    let parse_one = |text: &str| match parent {
        Some(_) if !text.contains('&') => Parser { rest: &format!("& {text}"), parent, depth: 0 }.selector(),
        _ => Parser { rest: text, parent, depth: 0 }.selector(),
    };
    syntax::items(text).into_iter().map(parse_one).collect()
}

struct Parser<'a> {
    rest: &'a str,
    parent: Option<&'a Rc<[Selector]>>,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn selector(mut self) -> Option<Selector> {
        let mut compounds = vec![(Combinator::Descendant, self.compound()?)];
        while !self.rest.is_empty() && compounds.len() < MAX_COMPOUNDS {
            self.rest = self.rest.trim_start();
            let signs = [('>', Combinator::Child), ('+', Combinator::NextSibling), ('~', Combinator::LaterSibling)];
            let sign = signs.into_iter().find(|&(sign, _)| self.take(sign));
            self.rest = self.rest.trim_start();
            compounds.push((sign.map_or(Combinator::Descendant, |(_, combinator)| combinator), self.compound()?));
        }
        let each = compounds.iter().flat_map(|(_, tests)| tests).map(Test::specificity);
        let specificity = each.fold([0_u32; 3], |sum, more| [0, 1, 2].map(|at| sum[at].saturating_add(more[at])));
        self.rest.is_empty().then(|| Selector { compounds: compounds.into(), specificity })
    }

    fn take(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> Option<String> {
        let mut name = String::new();
        loop {
            let rest = self.rest.trim_start_matches(syntax::is_in_name);
            name.push_str(&self.rest[..self.rest.len() - rest.len()]);
            self.rest = rest;
            if !self.take('\\') {
                return (!name.is_empty()).then_some(name);
            }
            let (character, rest) = syntax::escape(self.rest);
            name.extend(character);
            self.rest = rest;
        }
    }

    fn bracketed(&mut self, bracket: char) -> Option<&'a str> {
        let (inside, rest) = self.rest.starts_with(bracket).then(|| syntax::bracketed(self.rest))?;
        self.rest = rest;
        Some(inside.trim())
    }

    fn compound(&mut self) -> Option<Vec<Test>> {
        let (start, mut tests) = (self.rest.len(), Vec::new());
        if !self.take('*') {
            tests.extend(self.name().map(|name| Test::Key(Key::Name(name))));
        }
        loop {
            tests.push(if self.take('#') {
                Test::Key(Key::Id(self.name()?))
            } else if self.take('.') {
                Test::Key(Key::Class(self.name()?))
            } else if self.take(':') {
                self.pseudo_class()?
            } else if self.take('&') {
                self.parent.cloned().map_or(Test::Root, Test::Is)
            } else if let Some(inside) = self.bracketed('[') {
                attribute(inside)
            } else {
                return (self.rest.len() < start).then_some(tests);
            });
        }
    }

    fn pseudo_class(&mut self) -> Option<Test> {
        let is_element = self.take(':');
        let name = self.name()?.to_ascii_lowercase();
        let argument = self.bracketed('(').unwrap_or_default();
        let list = || {
            let parse = |rest| Parser { rest, parent: self.parent, depth: self.depth + 1 }.selector();
            (self.depth < MAX_NESTING).then(|| syntax::items(argument).into_iter().filter_map(parse).collect())
        };
        let (from_end, of_type) = (name.contains("last"), name.ends_with("of-type"));
        Some(match name.as_str() {
            _ if is_element => Test::Never,
            "root" | "scope" => Test::Root,
            "empty" => Test::Empty,
            "is" => Test::Is(list()?),
            "where" => Test::Where(list()?),
            "not" => Test::Not(list()?),
            "first-child" | "last-child" | "first-of-type" | "last-of-type" => {
                Test::Nth { step: 0, offset: 1, from_end, of_type }
            }
            "only-child" | "only-of-type" => {
                let kind = &name["only-".len()..];
                Test::Is(parse(&format!(":first-{kind}:last-{kind}"), None)?)
            }
            "nth-child" | "nth-last-child" | "nth-of-type" | "nth-last-of-type" => {
                let (step, offset) = step_and_offset(argument)?;
                Test::Nth { step: step.into(), offset: offset.into(), from_end, of_type }
            }
            _ => Test::Never,
        })
    }
}

fn attribute(text: &str) -> Test {
    let (name, comparison) = match text.split_once('=') {
        Some((left, value)) => {
            let name = left.trim_end_matches(['~', '|', '^', '$', '*']);
            let operator = left[name.len()..].chars().next().unwrap_or('=');
            (name, Some((operator, syntax::unquoted(syntax::words(value).first().unwrap_or(&"")))))
        }
        None => (text, None),
    };
    let local_name = name.rsplit('|').next().unwrap_or(name);
    Test::Attribute { name: local_name.trim().to_owned(), comparison }
}

fn step_and_offset(text: &str) -> Option<(i32, i32)> {
    let text = text.to_ascii_lowercase().replace(' ', "");
    Some(match (text.as_str(), text.split_once('n')) {
        ("odd", _) => (2, 1),
        ("even", _) => (2, 0),
        (offset, None) => (0, offset.parse().ok()?),
        (_, Some((step, offset))) => {
            let step = if matches!(step, "" | "+" | "-") { format!("{step}1").parse() } else { step.parse() };
            (step.ok()?, if offset.is_empty() { 0 } else { offset.parse().ok()? })
        }
    })
}

/// Why an element does not match. Knowing where not to look again keeps matching from taking exponential time.
#[derive(Clone, Copy, PartialEq)]
enum Mismatch {
    Element,
    EarlierSiblingsToo,
    AncestorsToo,
}

impl Selector {
    /// The rarest thing that each element that it matches has.
    pub fn key(&self) -> Option<Key<&str>> {
        let keys = self.compounds.last()?.1.iter().filter_map(|test| match test {
            Test::Key(Key::Id(id)) => Some((0, Key::Id(id.as_str()))),
            Test::Key(Key::Class(class)) => Some((1, Key::Class(class.as_str()))),
            Test::Key(Key::Name(name)) => Some((2, Key::Name(name.as_str()))),
            _ => None,
        });
        keys.min_by_key(|(rank, _)| *rank).map(|(_, key)| key)
    }

    pub fn matches(&self, element: Node) -> bool {
        self.match_up_to(self.compounds.len() - 1, element).is_ok()
    }

    fn match_up_to(&self, last: usize, element: Node) -> Result<(), Mismatch> {
        let (combinator, tests) = &self.compounds[last];
        if !tests.iter().all(|test| test.holds(element)) {
            return Err(Mismatch::Element);
        }
        if last == 0 {
            return Ok(());
        }
        let mut other = element;
        loop {
            other = match combinator {
                Combinator::Descendant | Combinator::Child => other.parent_element().ok_or(Mismatch::AncestorsToo)?,
                _ => other.prev_sibling_element().ok_or(Mismatch::EarlierSiblingsToo)?,
            };
            match (self.match_up_to(last - 1, other), combinator) {
                (Err(Mismatch::Element), Combinator::LaterSibling) => {}
                (Err(Mismatch::Element | Mismatch::EarlierSiblingsToo), Combinator::Descendant) => {}
                (Err(Mismatch::Element), Combinator::Child) => return Err(Mismatch::EarlierSiblingsToo),
                (outcome, _) => return outcome,
            }
        }
    }
}

impl Test {
    fn specificity(&self) -> [u32; 3] {
        match self {
            Self::Key(Key::Id(_)) => [1, 0, 0],
            Self::Key(Key::Name(_)) => [0, 0, 1],
            Self::Is(list) | Self::Not(list) => list.iter().map(|it| it.specificity).max().unwrap_or_default(),
            Self::Where(_) => [0, 0, 0],
            _ => [0, 1, 0],
        }
    }

    fn holds(&self, element: Node) -> bool {
        match self {
            Self::Key(Key::Id(id)) => element.attribute("id") == Some(id),
            Self::Key(Key::Class(class)) => element.attribute("class").is_some_and(|all| compare(all, '~', class)),
            Self::Key(Key::Name(name)) => element.tag_name().name() == name,
            Self::Attribute { name, comparison } => element.attribute(name.as_str()).is_some_and(|value| {
                comparison.as_ref().is_none_or(|(operator, wanted)| compare(value, *operator, wanted))
            }),
            Self::Root => element.parent_element().is_none(),
            Self::Empty => !element.children().any(|child| child.is_element() || child.is_text()),
            &Self::Nth { step, offset, from_end, of_type } => {
                let siblings = if from_end { element.next_siblings() } else { element.prev_siblings() };
                let counts = |other: &Node| other.is_element() && (!of_type || other.tag_name() == element.tag_name());
                let most = if step > 0 { usize::MAX } else { offset.max(0) as usize + 1 };
                let beyond = siblings.filter(counts).take(most).count() as i64 - offset;
                if step == 0 { beyond == 0 } else { beyond % step == 0 && beyond / step >= 0 }
            }
            Self::Is(list) | Self::Where(list) => list.iter().any(|selector| selector.matches(element)),
            Self::Not(list) => !list.iter().any(|selector| selector.matches(element)),
            Self::Never => false,
        }
    }
}

fn compare(value: &str, operator: char, wanted: &str) -> bool {
    match operator {
        '=' => value == wanted,
        '|' => value.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')),
        _ if wanted.is_empty() => false,
        '~' => value.split_ascii_whitespace().any(|word| word == wanted),
        '^' => value.starts_with(wanted),
        '$' => value.ends_with(wanted),
        _ => value.contains(wanted),
    }
}
