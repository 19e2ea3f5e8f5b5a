//! Finds the copyright notice in an XMP packet.

use glovebox_common::xml;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{LocalName, Namespace, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use crate::exif;

const DUBLIN_CORE: &[u8] = b"http://purl.org/dc/elements/1.1/";
const TIFF: &[u8] = b"http://ns.adobe.com/tiff/1.0/";

/// The notice in the default language, or else in the first.
pub(in crate::image) fn copyright(packet: &[u8]) -> Option<String> {
    let text = xml::decode(packet).0;
    // Most packets have no notice, and need no parsing.
    if !text.contains("rights") && !text.contains("Copyright") {
        return None;
    }
    let mut reader = NsReader::from_str(&text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    loop {
        let notice = match reader.read_event().ok()? {
            Event::Eof => return None,
            // The pantry holds the metadata of other files, which were placed in this one.
            Event::Start(element) if element.local_name().as_ref() == b"Pantry" => {
                reader.read_to_end(element.name()).ok()?;
                None
            }
            Event::Start(element) if is_notice(reader.resolver().resolve_element(element.name())) => {
                alternatives(&mut reader)
            }
            Event::Start(element) => in_attribute(&element, &reader),
            _ => None,
        };
        if notice.is_some() {
            return notice;
        }
    }
}

fn is_notice((namespace, name): (ResolveResult, LocalName)) -> bool {
    let ResolveResult::Bound(Namespace(namespace)) = namespace else { return false };
    matches!((namespace, name.as_ref()), (DUBLIN_CORE, b"rights") | (TIFF, b"Copyright"))
}

fn in_attribute(element: &BytesStart, reader: &NsReader<&[u8]>) -> Option<String> {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let notice = attributes.find(|attribute| is_notice(reader.resolver().resolve_attribute(attribute.key)))?;
    exif::text(notice.normalized_value(XmlVersion::Implicit1_0).ok()?.as_bytes())
}

/// Reads to the end of a property, which is plain text or a list with one text for each language.
fn alternatives(reader: &mut NsReader<&[u8]>) -> Option<String> {
    let (mut best, mut text) = (None, String::new());
    let (mut depth, mut is_default) = (1, false);
    while depth > 0 {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                let language = element.try_get_attribute("xml:lang").ok().flatten();
                is_default = language.is_some_and(|language| *language.value == *b"x-default");
                depth += 1;
            }
            Event::End(_) => {
                let found = exif::text(std::mem::take(&mut text).as_bytes());
                best = if is_default { found.or(best) } else { best.or(found) };
                depth -= 1;
            }
            Event::Text(part) => text += &part.decode().ok()?,
            Event::CData(part) => text += &part.decode().ok()?,
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.decode().ok()?);
                text += unescape(&reference).as_deref().unwrap_or(&reference);
            }
            Event::Eof => break,
            _ => {}
        }
    }
    best
}

#[cfg(test)]
mod tests {
    fn notice(attributes: &str, properties: &str) -> Option<String> {
        let packet = format!(
            "<?xpacket begin='\u{feff}'?><RDF xmlns:d='http://purl.org/dc/elements/1.1/' xmlns:o='urn:other'>\
             <Description {attributes}>{properties}</Description></RDF>"
        );
        super::copyright(packet.as_bytes())
    }

    #[test]
    fn the_default_language_is_preferred_and_references_are_resolved() {
        let list = "<d:rights><Alt>\n<li xml:lang='de'>Anna</li>\n\
                    <li xml:lang='x-default'>&#xa9; A &amp; B <![CDATA[<c>]]></li></Alt></d:rights>";
        assert_eq!(notice("", list).as_deref(), Some("© A & B <c>"));
        assert_eq!(notice("", &list.replace("x-default", "en")).as_deref(), Some("Anna"));
    }

    #[test]
    fn plain_text_and_an_attribute_are_read() {
        assert_eq!(notice("", "<d:rights>A & B</d:rights>").as_deref(), Some("A & B"));
        assert_eq!(notice("d:rights='A &amp; B'", "").as_deref(), Some("A & B"));
    }

    #[test]
    fn the_rights_of_another_schema_or_of_a_placed_file_are_not_the_pictures() {
        assert_eq!(notice("o:rights='A'", "<o:rights>B</o:rights><d:rights><Alt><li/></Alt></d:rights>"), None);
        let placed = "<o:Pantry><d:rights>Stock</d:rights></o:Pantry><d:rights>Ann</d:rights>";
        assert_eq!(notice("", placed).as_deref(), Some("Ann"));
    }
}
