//! Sets the text of a field or a comment in its box.

use std::collections::{BTreeSet, HashMap};
use std::f64::consts::FRAC_PI_2;

use glovebox_common::fonts::{Generic, Script};
use glovebox_protocol::clip;
use hayro::hayro_syntax::object::{Dict, FromBytes};
use hayro::kurbo::{Affine, Rect};
use unicode_normalization::UnicodeNormalization;

use super::Studio;
use super::pen::{BLACK, Pen};
use crate::fonts::{self, Letter};
use crate::{object, text};

/// More than any box can show.
const MAX_TEXT_BYTES: usize = 64 << 10;
const DEFAULT_SIZE: f64 = 12.0;
/// From one baseline to the next, and from the middle of a line down to its baseline, in font sizes.
const LEADING: f64 = 1.15;
const DROP: f64 = 0.33;
/// Between the border and the text, in points.
const PADDING: f64 = 2.0;

/// The standard fonts, each as a dictionary, by kind and then regular, bold, italic or both.
macro_rules! standard_fonts {
    ($([$($name:literal),*]),*) => {
        [$([$(concat!("<</Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/", $name, ">>")),*]),*]
    };
}
const STANDARD: [[&str; 4]; 3] = standard_fonts![
    ["Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Helvetica-BoldOblique"],
    ["Times-Roman", "Times-Bold", "Times-Italic", "Times-BoldItalic"],
    ["Courier", "Courier-Bold", "Courier-Oblique", "Courier-BoldOblique"]
];

/// How text fills its box.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    /// One line, in the middle.
    Line,
    /// Lines from the top, broken to fit.
    Wrapped,
    /// Lines from the top, as they are.
    List,
    /// A character in each of so many cells.
    Comb(u32),
}

/// What a default appearance string asks for.
pub(super) struct Style<'a> {
    font: Dict<'a>,
    /// 0 is as large as fits.
    size: f64,
    pub colour: Vec<f64>,
    /// Left, centre or right.
    pub align: u32,
}

impl<'a> Style<'a> {
    /// Reads instructions such as `/Helv 12 Tf 0 g`, whose font is in the resources of `owner` or `form`.
    pub fn parse(instructions: &str, owner: &Dict<'a>, form: &Dict<'a>) -> Self {
        let (mut name, mut size, mut colour, mut numbers) = ("", 0.0, BLACK.to_vec(), Vec::new());
        let instructions = instructions.replace('/', " /");
        for token in instructions.split_whitespace() {
            match (token, token.parse::<f64>()) {
                (_, Ok(number)) if number.is_finite() => numbers.push(number),
                ("Tf", _) => size = numbers.drain(..).next_back().unwrap_or(0.0).abs(),
                ("g" | "rg" | "k", _) => colour = std::mem::take(&mut numbers),
                _ => {
                    name = token.strip_prefix('/').unwrap_or(name);
                    numbers.clear();
                }
            }
        }
        let own = |holder: &Dict<'a>| object::dict(&object::dict(holder, "DR"), "Font").get::<Dict>(name);
        // Acrobat's short names, which files use without defining them.
        let kind = [name.starts_with("Ti"), name.starts_with("Co")].iter().position(|is| *is).map_or(0, |at| at + 1);
        let font = own(owner).or_else(|| own(form)).unwrap_or_else(|| standard(kind, name.ends_with("Bo"), false));
        Self { font, size, colour, align: 0 }
    }

    /// Settles the size for a list, and returns the height of a row.
    pub fn list_step(&mut self) -> f64 {
        if self.size == 0.0 {
            self.size = DEFAULT_SIZE;
        }
        self.size * LEADING
    }
}

fn standard(kind: usize, bold: bool, italic: bool) -> Dict<'static> {
    Dict::from_bytes(STANDARD[kind][usize::from(bold) + 2 * usize::from(italic)].as_bytes()).unwrap_or_default()
}

/// The standard font that is most like `font`.
fn standard_like(font: &Dict) -> Dict<'static> {
    let query = fonts::query(font, Script::Any);
    let kind = [Generic::SansSerif, Generic::Serif, Generic::Monospace].iter().position(|kind| *kind == query.generic);
    standard(kind.unwrap_or(0), query.weight >= 600, query.italic)
}

/// How one character is written.
struct Glyph {
    font: String,
    /// In hexadecimal.
    code: String,
    /// In font sizes.
    width: f64,
}

/// Text, with a glyph for each of its characters.
pub(super) struct Label<'a> {
    text: String,
    style: Style<'a>,
    glyphs: HashMap<char, Glyph>,
}

impl<'a> Label<'a> {
    /// Takes the field's own font if it can write all of `text`, else a standard one and a granted one.
    pub fn new(text: &str, style: Style<'a>, pen: &mut Pen, studio: &mut Studio<'a, '_>) -> Self {
        let text =
            clip(text, MAX_TEXT_BYTES).replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n").replace('\t', " ");
        let text: String = text.nfc().filter(|char| *char == '\n' || !char.is_control()).collect();
        let mut wanted: BTreeSet<_> = text.chars().filter(|char| *char != '\n').chain([' ']).collect();
        // A subset may have lost the outlines of characters that it still lists.
        let is_subset = object::name(&style.font, "BaseFont").contains('+');
        let own = studio.fonts.letters(&style.font);
        let has = |char: &char| own.iter().any(|letter| letter.char == *char && letter.drawable && letter.width > 0.0);
        let (font, letters) = match !is_subset && wanted.iter().all(has) {
            true => (style.font.clone(), own),
            false => (standard_like(&style.font), studio.fonts.letters(&standard_like(&style.font))),
        };
        let mut label = Self { text, style, glyphs: HashMap::new() };
        let letters: Vec<_> =
            letters.into_iter().filter(|letter| letter.drawable && wanted.remove(&letter.char)).collect();
        label.learn(pen.add_font(studio.copier.dictionary(&font)), 2, &letters);
        if !wanted.is_empty() {
            let (font, letters) = studio.fonts.for_chars(&font, &Vec::from_iter(wanted), studio.copier);
            if letters.iter().any(|letter| !letter.drawable) {
                studio.not_drawn("no granted font has all the characters of a form field or a comment");
            }
            label.learn(pen.add_font(font), 4, &letters);
        }
        label
    }

    fn learn(&mut self, font: String, digits: usize, letters: &[Letter]) {
        for Letter { code, char, width, .. } in letters {
            self.glyphs
                .insert(*char, Glyph { font: font.clone(), code: format!("{code:0digits$x}"), width: width / 1000.0 });
        }
    }

    /// In font sizes.
    fn width(&self, text: &str) -> f64 {
        text.chars().filter_map(|char| self.glyphs.get(&char)).map(|glyph| glyph.width).sum()
    }

    pub fn draw(&self, frame: Rect, flow: Flow, pen: &mut Pen) {
        // Fields are often a little lower than their type, which may then cross the border.
        pen.clip(&frame.inflate(0.0, PADDING));
        pen.colour(&self.style.colour);
        let inside = frame.inflate(-PADDING.min(frame.width() / 8.0), 0.0);
        let line = self.text.replace('\n', " ");
        let size_or = |fitting: f64| if self.style.size > 0.0 { self.style.size } else { fitting.max(4.0) };
        match flow {
            Flow::Line => {
                let size = size_or((frame.height() / LEADING).min(inside.width() / self.width(&line)));
                self.show(&line, size, inside, self.style.align, pen);
            }
            Flow::Comb(cells) => {
                let step = frame.width() / f64::from(cells);
                let size = size_or((frame.height() / LEADING).min(step * 1.2));
                let spare = cells.saturating_sub(line.chars().count() as u32);
                for (cell, char) in (spare * self.style.align.min(2) / 2..cells).zip(line.chars()) {
                    let x0 = frame.x0 + f64::from(cell) * step;
                    self.show(&char.to_string(), size, Rect { x0, x1: x0 + step, ..frame }, 1, pen);
                }
            }
            Flow::List => self.show_lines(self.text.lines(), self.style.size, inside, pen),
            Flow::Wrapped => {
                let fits =
                    |size: &f64| self.wrap(inside.width() / size).len() as f64 * size * LEADING <= frame.height();
                let size = size_or((4..=DEFAULT_SIZE as u8).rev().map(f64::from).find(fits).unwrap_or(0.0));
                self.show_lines(self.wrap(inside.width() / size), size, inside, pen);
            }
        }
    }

    /// Breaks the text into lines of at most `room` font sizes, at a space where there is one.
    fn wrap(&self, room: f64) -> Vec<&str> {
        let mut lines = Vec::new();
        for mut rest in self.text.lines() {
            loop {
                let mut used = 0.0;
                let overflows = |&(at, char): &(usize, char)| {
                    used += self.glyphs.get(&char).map_or(0.0, |glyph| glyph.width);
                    at > 0 && char != ' ' && used > room
                };
                let Some((end, _)) = rest.char_indices().find(overflows) else { break };
                let end = rest[..end].rfind(' ').map_or(end, |space| space + 1);
                lines.push(rest[..end].trim_end());
                rest = &rest[end..];
            }
            lines.push(rest);
        }
        lines
    }

    fn show_lines<'t>(&self, lines: impl IntoIterator<Item = &'t str>, size: f64, frame: Rect, pen: &mut Pen) {
        let step = (size * LEADING).min(frame.height());
        for (row, line) in (0..).map(f64::from).zip(lines) {
            let y1 = frame.y1 - row * step;
            self.show(line, size, Rect { y0: y1 - step, y1, ..frame }, self.style.align, pen);
        }
    }

    /// Writes one line, halfway up `frame`.
    fn show(&self, line: &str, size: f64, frame: Rect, align: u32, pen: &mut Pen) {
        let x = frame.x0 + (frame.width() - self.width(line) * size) * f64::from(align.min(2)) / 2.0;
        pen.op(&[], "BT");
        pen.op(&[x, frame.center().y - DROP * size], "Td");
        let mut chars: Vec<_> = line.chars().collect();
        text::mirror_right_to_left(&mut chars, |char| *char);
        let glyphs: Vec<_> = chars.iter().filter_map(|char| self.glyphs.get(char)).collect();
        for run in glyphs.chunk_by(|a, b| a.font == b.font) {
            let codes: String = run.iter().map(|glyph| glyph.code.as_str()).collect();
            pen.op(&[], format_args!("/{} {size:.4} Tf <{codes}> Tj", run[0].font));
        }
        pen.op(&[], "ET");
    }
}

/// Turns what `pen` draws anticlockwise about the middle of `rect`, and returns `rect` as it then lies.
pub(super) fn turn(pen: &mut Pen, rect: Rect, quarter_turns: i32) -> Rect {
    let turn = Affine::rotate_about(f64::from(quarter_turns) * FRAC_PI_2, rect.center());
    pen.transform(turn);
    turn.inverse().transform_rect_bbox(rect)
}

/// Rich text without its XHTML tags.
pub(super) fn plain(rich: &str) -> String {
    let rich = rich.replace("</p>", "\n").replace("<br/>", "\n");
    let text: String = rich.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    object::unescape_xml(text.trim())
}
