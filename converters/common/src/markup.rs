//! Walks through XML or XHTML, for readers that want only local names and text.

use std::borrow::Cow;

use glovebox_protocol::Failure;
use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// One step of the walk. An empty element opens and closes.
pub enum Step<'a> {
    Open(&'a str, &'a Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

pub struct Attributes<'a>(&'a BytesStart<'a>);

impl Attributes<'_> {
    /// The value of the attribute with this local name.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.html_attributes();
        let mut attributes = attributes.with_checks(false).flatten();
        let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == name.as_bytes())?;
        Some(decode_html_entities(&String::from_utf8_lossy(&found.value)).into_owned())
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.trim().parse().ok()
    }
}

/// Gives `visit` each step of a file. Tags need not match, as in untidy XHTML.
pub fn walk(bytes: &[u8], mut visit: impl FnMut(Step)) -> Result<(), Failure> {
    let text = crate::xml::decode(bytes).0;
    let mut reader = Reader::from_str(&text);
    let config = reader.config_mut();
    config.expand_empty_elements = true;
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.allow_dangling_amp = true;
    let lossy: fn(&[u8]) -> Cow<str> = String::from_utf8_lossy;
    loop {
        match reader.read_event().map_err(|why| Failure::corrupt(format_args!("its XML is damaged: {why}")))? {
            Event::Start(element) => visit(Step::Open(&lossy(element.local_name().as_ref()), &Attributes(&element))),
            Event::End(element) => visit(Step::Close(&lossy(element.local_name().as_ref()))),
            Event::Text(text) => visit(Step::Text(&lossy(&text))),
            Event::CData(text) => visit(Step::Text(&lossy(&text))),
            Event::GeneralRef(name) => visit(Step::Text(&decode_html_entities(&format!("&{};", lossy(&name))))),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The text of the first element that has one of these local names and is not blank.
pub fn first_text(bytes: &[u8], names: &[&str]) -> Option<String> {
    let (mut found, mut text) = (None, None::<String>);
    let walked = walk(bytes, |step| match (step, &mut text) {
        (Step::Open(name, _), _) if found.is_none() && names.contains(&name) => text = Some(String::new()),
        (Step::Text(more), Some(text)) => text.push_str(more),
        (Step::Close(_), Some(_)) => found = text.take().filter(|text| !text.trim().is_empty()),
        _ => {}
    });
    walked.ok().and(found).map(|text| text.trim().to_owned())
}
