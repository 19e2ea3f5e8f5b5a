//! Rich Text Format: groups in braces, in which control words say where the text goes and how it is encoded.

use std::collections::HashMap;
use std::mem;

use encoding_rs::{Encoding, WINDOWS_1252};
use glovebox_media::{ActiveContent, Format};
use glovebox_protocol::Failure;

use crate::{Document, links};

/// Groups that hold no text of the document's, though they lack the `\*` that says so.
const NOT_SHOWN: &[&str] = &[
    "colortbl",
    "stylesheet",
    "info",
    "pict",
    "nonshppict",
    "shprslt",
    "sp",
    "xe",
    "tc",
    "nonesttables",
    "filetbl",
    "listtable",
    "revtbl",
    "ftnsep",
    "ftnsepc",
    "aftnsep",
    "aftnsepc",
];

pub(crate) fn is_rtf(head: &[u8]) -> bool {
    head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start().starts_with(b"{\\rtf")
}

/// Where a group's text goes. The first four make up the document, in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Place {
    Header,
    #[default]
    Body,
    Note,
    Footer,
    Title,
    Author,
    Instruction,
    Fonts,
    Nowhere,
}

/// What a group inherits, and gives back at its end.
#[derive(Clone, Copy, Default)]
struct Group {
    place: Place,
    font: Option<i32>,
    is_hidden: bool,
    is_deleted: bool,
    is_in_table: bool,
    /// How many characters stand in for each `\u`, for readers that lack it.
    stand_ins: i32,
}

struct Parser {
    document: Document,
    group: Group,
    outer: Vec<Group>,
    texts: HashMap<Place, String>,
    /// Text that is not yet decoded, since a character may take two bytes or two units.
    bytes: Vec<u8>,
    units: Vec<u16>,
    stand_ins_left: i32,
    /// Whether the next word starts a group that may be passed over.
    is_optional: bool,
    encoding: &'static Encoding,
    default_font: Option<i32>,
    font_encodings: HashMap<i32, &'static Encoding>,
}

pub(crate) fn read(mut rest: &[u8]) -> Result<Document, Failure> {
    let mut parser = Parser {
        document: Document::new(Format::Rtf),
        group: Group { stand_ins: 1, ..Group::default() },
        outer: Vec::new(),
        texts: HashMap::new(),
        bytes: Vec::new(),
        units: Vec::new(),
        stand_ins_left: 0,
        is_optional: false,
        encoding: WINDOWS_1252,
        default_font: None,
        font_encodings: HashMap::new(),
    };
    rest = &rest[rest.iter().position(|byte| *byte == b'{').unwrap_or(0)..];
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'{' => parser.open(),
            b'}' => parser.close(),
            b'\\' => parser.control(&mut rest),
            b'\r' | b'\n' => {}
            _ => parser.byte(byte),
        }
        if parser.outer.is_empty() {
            return Ok(parser.finish());
        }
    }
    Err(Failure::corrupt("the document is cut short"))
}

impl Parser {
    fn open(&mut self) {
        self.flush();
        self.stand_ins_left = 0;
        self.outer.push(self.group);
    }

    fn close(&mut self) {
        self.flush();
        self.stand_ins_left = 0;
        let outer = self.outer.pop().unwrap_or_default();
        match self.group.place {
            place if place == outer.place => {}
            Place::Instruction => {
                let instruction = self.texts.remove(&Place::Instruction).unwrap_or_default();
                self.document.note_if(links::field_leads_outside(&instruction), ActiveContent::Links);
            }
            place => self.texts.entry(place).or_default().push('\n'),
        }
        self.group = outer;
    }

    fn byte(&mut self, byte: u8) {
        if self.stand_ins_left > 0 {
            self.stand_ins_left -= 1;
        } else if self.group.place != Place::Nowhere {
            if !self.units.is_empty() {
                self.flush();
            }
            self.bytes.push(byte);
        }
    }

    fn flush(&mut self) {
        if self.bytes.is_empty() && self.units.is_empty() {
            return;
        }
        let of_font = self.group.font.or(self.default_font).and_then(|font| self.font_encodings.get(&font));
        let bytes = mem::take(&mut self.bytes);
        let text = of_font.unwrap_or(&self.encoding).decode_without_bom_handling(&bytes).0;
        let text = text.into_owned() + &String::from_utf16_lossy(&mem::take(&mut self.units));
        self.write(&text);
    }

    fn write(&mut self, text: &str) {
        if !self.group.is_hidden && !self.group.is_deleted {
            self.texts.entry(self.group.place).or_default().push_str(text);
        }
    }

    /// Takes what follows a backslash.
    fn control(&mut self, rest: &mut &[u8]) {
        let word = take_while(rest, u8::is_ascii_alphabetic);
        if word.is_empty() {
            return self.symbol(rest);
        }
        let number = take_while(rest, |byte| byte.is_ascii_digit() || *byte == b'-').parse().ok();
        *rest = rest.strip_prefix(b" ").unwrap_or(rest);
        match (word, number) {
            ("bin", Some(count @ 0..)) => *rest = rest.get(count as usize..).unwrap_or_default(),
            ("u", Some(unit)) => {
                self.units.push(unit as u16);
                self.stand_ins_left = self.group.stand_ins;
            }
            _ => {
                self.flush();
                self.word(word, number);
            }
        }
    }

    fn symbol(&mut self, rest: &mut &[u8]) {
        match rest.split_off_first() {
            Some(b'\'') => {
                let digits = rest.split_off(..2).and_then(|digits| str::from_utf8(digits).ok());
                self.byte(digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).unwrap_or(b'?'));
            }
            Some(b'*') => self.is_optional = true,
            Some(b'\r' | b'\n') => self.byte(b'\n'),
            Some(b'~') => self.byte(b' '),
            Some(b'_') => self.byte(b'-'),
            Some(&literal @ (b'\\' | b'{' | b'}')) => self.byte(literal),
            _ => {}
        }
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        let is_optional = mem::take(&mut self.is_optional);
        self.document.note_if(word == "object", ActiveContent::EmbeddedObjects);
        self.document.note_if(matches!(word, "template" | "objlink" | "objautlink"), ActiveContent::Links);
        if let Some(place) = self.place_for(word, is_optional) {
            self.group.place = place;
            return;
        }
        let is_on = number != Some(0);
        let code_page = |number: Option<i32>| codepage::to_encoding(number?.try_into().ok()?);
        match word {
            "ansicpg" => self.encoding = code_page(number).unwrap_or(self.encoding),
            "mac" => self.encoding = encoding_rs::MACINTOSH,
            "deff" => self.default_font = number,
            "f" => self.group.font = number,
            "fcharset" => {
                self.font_encodings.extend(self.group.font.zip(code_page(number.and_then(code_page_of_charset))))
            }
            "uc" => self.group.stand_ins = number.unwrap_or(1),
            "v" => self.group.is_hidden = is_on,
            "deleted" => self.group.is_deleted = is_on,
            "plain" => self.group = Group { font: None, is_hidden: false, is_deleted: false, ..self.group },
            "pard" => self.group.is_in_table = false,
            "intbl" => self.group.is_in_table = true,
            "par" | "line" if self.group.is_in_table => self.write(" "),
            _ => self.write(character(word)),
        }
    }

    /// The place that the rest of the group goes to, if this word names one.
    fn place_for(&self, word: &str, is_optional: bool) -> Option<Place> {
        Some(match word {
            "title" => Place::Title,
            "author" => Place::Author,
            // A text box lies in a shape's instructions, and the rest of those are under `\sp`.
            "shpinst" | "nesttableprops" => return None,
            _ if self.group.place == Place::Nowhere => return None,
            "header" | "headerl" | "headerr" | "headerf" => Place::Header,
            "footer" | "footerl" | "footerr" | "footerf" => Place::Footer,
            "footnote" | "annotation" | "shptxt" => Place::Note,
            "fldinst" => Place::Instruction,
            "fonttbl" => Place::Fonts,
            _ if is_optional || NOT_SHOWN.contains(&word) => Place::Nowhere,
            _ => return None,
        })
    }

    fn finish(mut self) -> Document {
        self.document.credit(self.texts.remove(&Place::Title), self.texts.remove(&Place::Author));
        for place in [Place::Header, Place::Body, Place::Note, Place::Footer] {
            self.document.append(&self.texts.remove(&place).unwrap_or_default());
        }
        self.document
    }
}

fn take_while<'a>(rest: &mut &'a [u8], holds: impl Fn(&u8) -> bool) -> &'a str {
    let length = rest.iter().position(|byte| !holds(byte)).unwrap_or(rest.len());
    rest.split_off(..length).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}

/// What a word stands for in the text, if anything.
fn character(word: &str) -> &'static str {
    match word {
        "par" | "line" | "row" | "nestrow" | "page" | "sect" | "column" => "\n",
        "tab" | "cell" | "nestcell" => "\t",
        "emspace" | "enspace" | "qmspace" => " ",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => "",
    }
}

/// The code page of one of Windows's character sets.
fn code_page_of_charset(charset: i32) -> Option<i32> {
    Some(match charset {
        0 => 1252,
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
