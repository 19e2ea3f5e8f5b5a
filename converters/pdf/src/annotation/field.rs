//! Appearances for form fields whose stored one is missing, blank or out of date.

use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::content::ops::TypedInstruction as Op;
use hayro::hayro_syntax::object::{Array, Dict, Object, Stream};
use hayro::kurbo::{Affine, Circle, Point, Rect, Shape};

use super::label::{self, Flow, Label, Style};
use super::pen::{Border, Pen, polygon, polyline};
use super::{Look, Studio, is_appearance};
use crate::object;

/// Real forms nest a few levels; the cap ends a loop of parents.
const MAX_ANCESTORS: usize = 32;
const PLAIN_BOX: &[f64] = &[0.67];
const SELECTED: &[f64] = &[0.6, 0.76, 0.85];

/// The bits of `Ff`, numbered from 1 as the standard has them.
#[derive(Clone, Copy)]
enum Flag {
    Multiline = 13,
    Password = 14,
    Radio = 16,
    PushButton = 17,
    Combo = 18,
    Comb = 25,
}

/// A widget, and what it inherits from.
pub(super) struct Field<'a> {
    widget: Dict<'a>,
    /// The widget, its parents, and the form.
    lineage: Vec<Dict<'a>>,
}

impl<'a> Field<'a> {
    pub fn new(widget: &Dict<'a>, form: &Dict<'a>) -> Self {
        let parents = std::iter::successors(Some(widget.clone()), |child| child.get("Parent")).take(MAX_ANCESTORS);
        Self { widget: widget.clone(), lineage: parents.chain([form.clone()]).collect() }
    }

    /// The nearest dictionary that has `key`.
    fn holder(&self, key: &str) -> &Dict<'a> {
        self.lineage.iter().find(|dict| dict.contains_key(key)).unwrap_or(&self.widget)
    }

    fn number(&self, key: &str) -> u32 {
        self.holder(key).get(key).unwrap_or(0)
    }

    fn text(&self, key: &str) -> String {
        self.holder(key).get(key).as_ref().and_then(object::text).unwrap_or_default()
    }

    fn is(&self, flag: Flag) -> bool {
        self.number("Ff") >> (flag as u32 - 1) & 1 == 1
    }

    /// Its value, or all those of a list with several.
    fn values(&self) -> Vec<String> {
        let values = match self.holder("V").get("V") {
            Some(Object::Array(values)) => values.iter().filter_map(|value| object::text(&value)).collect(),
            Some(_) => vec![self.text("V")],
            None => vec![label::plain(&self.text("RV"))],
        };
        values.into_iter().filter(|value| !value.is_empty()).collect()
    }

    pub fn look(&self, stored: Option<Stream<'a>>, rect: Rect, studio: &mut Studio<'a, '_>) -> Option<Look<'a>> {
        let kind = self.text("FT");
        if kind == "Btn" && !self.is(Flag::PushButton) {
            return self.tick_box(stored, rect, studio);
        }
        let is_filled = matches!(kind.as_str(), "Tx" | "Ch") && !self.values().is_empty();
        let looks = object::dict(&self.widget, "MK");
        let is_described_button = kind == "Btn" && !looks.is_empty() && !looks.contains_key("I");
        let is_stale = |stream: &Stream| match studio.form.get("NeedAppearances") {
            Some(true) => is_filled || is_described_button,
            _ => is_filled && is_blank(stream),
        };
        if let Some(stream) = stored.filter(|stream| !is_stale(stream)) {
            return Some(Look::Stored(stream));
        }
        let (mut pen, inside) = self.frame(rect)?;
        let mut style = self.style(studio);
        let (text, flow) = match kind.as_str() {
            "Btn" => {
                style.align = 1;
                (self.caption(), Flow::Line)
            }
            "Ch" if !self.is(Flag::Combo) => (self.list(&mut pen, &mut style, inside), Flow::List),
            "Sig" if self.holder("V").contains_key("V") => {
                studio.not_drawn("a signature has no stored appearance");
                (String::new(), Flow::Line)
            }
            _ => (self.shown_value(), self.flow()),
        };
        if !text.is_empty() {
            Label::new(&text, style, &mut pen, studio).draw(inside, flow, &mut pen);
        }
        Some(Look::Made(pen))
    }

    fn style(&self, studio: &Studio<'a, '_>) -> Style<'a> {
        let mut style = Style::parse(&self.text("DA"), self.holder("DR"), &studio.form);
        style.align = self.number("Q");
        style
    }

    fn caption(&self) -> String {
        object::dict(&self.widget, "MK").get("CA").as_ref().and_then(object::text).unwrap_or_default()
    }

    /// Draws the background and border. Returns the room inside them, upright; `None` if there is none.
    fn frame(&self, rect: Rect) -> Option<(Pen, Rect)> {
        let (looks, border) = (object::dict(&self.widget, "MK"), Border::of(&self.widget));
        let mut pen = Pen::new(rect);
        let rect = label::turn(&mut pen, rect, looks.get::<i32>("R").unwrap_or(0) / 90);
        let edge = rect.inset(-border.width / 2.0);
        let outline = match object::name(&object::dict(&self.widget, "BS"), "S").as_str() {
            _ if self.text("FT") == "Btn" && self.is(Flag::Radio) => {
                Circle::new(edge.center(), edge.size().min_side() / 2.0).to_path(0.01)
            }
            "U" => polyline([(rect.x0, edge.y0), (rect.x1, edge.y0)]),
            _ => edge.to_path(0.01),
        };
        match self.is(Flag::Radio) {
            true => pen.fill(&outline, &object::numbers(&looks, "BG")),
            false => pen.fill(&rect, &object::numbers(&looks, "BG")),
        }
        pen.stroke(&outline, &object::numbers(&looks, "BC"), &border);
        (rect.area() > 0.0).then(|| (pen, rect.inset(-border.width.min(rect.size().min_side() / 4.0))))
    }

    fn flow(&self) -> Flow {
        match self.number("MaxLen") {
            _ if self.is(Flag::Multiline) => Flow::Wrapped,
            cells @ 1.. if self.is(Flag::Comb) => Flow::Comb(cells),
            _ => Flow::Line,
        }
    }

    /// What a choice offers: each value, and the text that stands for it.
    fn options(&self) -> Vec<(String, String)> {
        let option = |option: Object| match &option {
            Object::Array(pair) => {
                let mut pair = pair.iter().filter_map(|item| object::text(&item));
                Some((pair.next()?, pair.next()?))
            }
            _ => object::text(&option).map(|text| (text.clone(), text)),
        };
        self.holder("Opt").get::<Array>("Opt").map(|all| all.iter().filter_map(option).collect()).unwrap_or_default()
    }

    fn shown_value(&self) -> String {
        let value = self.values().join(", ");
        if self.is(Flag::Password) {
            return "*".repeat(value.chars().count());
        }
        self.options().into_iter().find(|(option, _)| *option == value).map_or(value, |(_, shown)| shown)
    }

    /// Marks the chosen rows of a list box, and returns the rows, scrolled so that the first chosen shows.
    fn list(&self, pen: &mut Pen, style: &mut Style, inside: Rect) -> String {
        let (values, mut options) = (self.values(), self.options());
        let unlisted: Vec<_> = values.iter().filter(|value| options.iter().all(|(known, _)| known != *value)).collect();
        options.extend(unlisted.into_iter().map(|value| (value.clone(), value.clone())));
        let step = style.list_step();
        let rows = ((inside.height() / step) as usize).max(1);
        let chosen = options.iter().position(|(value, _)| values.contains(value));
        let top = self.number("TI") as usize;
        let top = chosen.filter(|chosen| !(top..top + rows).contains(chosen)).unwrap_or(top);
        let mut lines = Vec::new();
        for (row, (value, shown)) in options.into_iter().skip(top).take(rows + 1).enumerate() {
            let y1 = inside.y1 - row as f64 * step;
            if values.contains(&value) {
                pen.fill(&Rect { y0: y1 - step, y1, ..inside }.intersect(inside), SELECTED);
            }
            lines.push(shown);
        }
        lines.join("\n")
    }

    /// A tick box or a radio button. Scripts often set its value and leave its state.
    fn tick_box(&self, stored: Option<Stream<'a>>, rect: Rect, studio: &Studio<'a, '_>) -> Option<Look<'a>> {
        let states = match object::dict(&self.widget, "AP").get("N") {
            Some(Object::Dict(states)) => states,
            _ if stored.is_some() => return stored.map(Look::Stored),
            _ => Dict::empty(),
        };
        let is_on =
            |state: &str| !matches!(state, "" | "Off" | "No" | "false") || states.contains_key(state) && state != "Off";
        let (state, value) = (object::name(&self.widget, "AS"), self.text("V"));
        let siblings =
            object::dict(&self.widget, "Parent").get::<Array>("Kids").map_or(0, |kids| kids.raw_iter().count());
        let is_alone = self.widget.contains_key("V") || siblings <= 1;
        let state = match is_on(&state) {
            false if is_on(&value) && (states.contains_key(&value) || is_alone) => value.as_str(),
            _ => state.as_str(),
        };
        if !is_on(state) && is_on(&value) && states.is_empty() && !self.widget.contains_key("AS") {
            studio.not_drawn("a group of buttons has a value, but the PDF does not say which button it is");
        }
        let appearance = |state: &str| states.get::<Stream>(state).filter(is_appearance);
        if let Some(chosen) = if is_on(state) { appearance(state) } else { stored } {
            return Some(Look::Stored(chosen));
        }
        let (mut pen, inside) = self.frame(rect)?;
        let (empty_box, looks) = (appearance("Off"), object::dict(&self.widget, "MK"));
        // A box whose own drawing is damaged, and that has no other looks, must still be seen to be there.
        if states.contains_key("Off") && empty_box.is_none() && !looks.contains_key("BC") && !looks.contains_key("BG") {
            pen.stroke(&inside, PLAIN_BOX, &Border::solid(1.0));
        }
        if is_on(state) {
            self.tick(&mut pen, inside, &self.style(studio).colour);
        }
        Some(match empty_box {
            Some(empty_box) => Look::Both(empty_box, pen),
            None => Look::Made(pen),
        })
    }

    /// The caption names the mark by its letter in ZapfDingbats.
    fn tick(&self, pen: &mut Pen, inside: Rect, colour: &[f64]) {
        pen.transform(Affine::scale(inside.size().min_side() / 2.0).then_translate(inside.center().to_vec2()));
        let line = Border::solid(0.28);
        match self.caption().as_str() {
            "8" => [1.0, -1.0]
                .map(|y| polyline([(-0.6, -0.6 * y), (0.6, 0.6 * y)]))
                .iter()
                .for_each(|bar| pen.stroke(bar, colour, &line)),
            "n" => pen.fill(&Rect::new(-0.55, -0.55, 0.55, 0.55), colour),
            "u" => pen.fill(&polygon([(0.7, 0.0), (0.0, 0.7), (-0.7, 0.0), (0.0, -0.7)]), colour),
            mark if mark == "l" || (mark.is_empty() && self.is(Flag::Radio)) => {
                pen.fill(&Circle::new(Point::ZERO, 0.55), colour)
            }
            _ => pen.stroke(&polyline([(-0.65, 0.05), (-0.2, -0.5), (0.65, 0.65)]), colour, &line),
        }
    }
}

/// Whether an appearance is just the empty box that was stored before the field was filled.
fn is_blank(appearance: &Stream) -> bool {
    let content = appearance.decoded_data().unwrap_or_default();
    // A long one with no text is a drawing of the value, such as a bar code.
    if content.len() > 1000 {
        return false;
    }
    let (mut instructions, mut fills, mut has_place_for_text) = (TypedIter::new(&content), false, false);
    while let Some(instruction) = instructions.next() {
        match instruction {
            Op::ShowText(text) if text.0.as_bytes().is_empty() => has_place_for_text = true,
            Op::BeginMarkedContent(_) => has_place_for_text = true,
            Op::FillPathNonZero(_) | Op::FillPathEvenOdd(_) => fills = true,
            Op::ShowText(_) | Op::ShowTexts(_) | Op::NextLineAndShowText(_) | Op::XObject(_) | Op::InlineImage(_) => {
                return false;
            }
            _ => {}
        }
    }
    has_place_for_text || !fills
}
