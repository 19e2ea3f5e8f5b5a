//! The copyright notice, in the two wrappings that files carry it in. Neither holds anything else.

/// A TIFF structure whose one tag is Copyright. The text is UTF-8, as ExifTool and Adobe's programs write it.
pub(crate) fn exif(notice: &str) -> Vec<u8> {
    /// The header, the count, one entry, and the link to no further directory.
    const TEXT_OFFSET: u32 = 8 + 2 + 12 + 4;
    let mut text = [notice.as_bytes(), b"\0"].concat();
    let count = (text.len() as u32).to_be_bytes();
    // A text of up to four bytes stands in the place of its offset.
    let mut value = TEXT_OFFSET.to_be_bytes().to_vec();
    if text.len() <= 4 {
        value = std::mem::take(&mut text);
        value.resize(4, 0);
    }
    [&b"MM\0\x2a\0\0\0\x08\0\x01\x82\x98\0\x02"[..], &count, &value, &[0; 4], &text].concat()
}

/// An XMP packet whose one property is `dc:rights`.
pub(crate) fn xmp(notice: &str) -> String {
    let text = notice.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(
        "<?xpacket begin='\u{feff}' id='W5M0MpCehiHzreSzNTczkc9d'?><x:xmpmeta xmlns:x='adobe:ns:meta/'>\
         <rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <rdf:Description rdf:about='' xmlns:dc='http://purl.org/dc/elements/1.1/'>\
         <dc:rights><rdf:Alt><rdf:li xml:lang='x-default'>{text}</rdf:li></rdf:Alt></dc:rights>\
         </rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end='r'?>"
    )
}
