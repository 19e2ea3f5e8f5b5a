//! The pages of office documents, through LibreOffice.

use std::net::TcpListener;

use serde_json::json;

use crate::made::{LEDGERS, LETTERS, TALKS, book, document, edited, unconfined};
use crate::support::{Scratch, convert, pixels, samples, text};
use crate::{assert_error, json};

const ON: [&str; 2] = ["--helpers", "libreoffice"];

fn sanitized(file: &[u8]) -> (Vec<u8>, serde_json::Value) {
    let scratch = Scratch::new();
    scratch.write("in", file);
    let report = scratch.run(&["sanitize", "in", "-o", "safe.pdf", "--json", ON[0], ON[1]]).ok().json();
    (scratch.read("safe.pdf"), report)
}

#[test]
fn every_format_has_its_pages() {
    for (formats, size, word) in
        [(&LETTERS[..], [420, 595], "Overleaf"), (&LEDGERS, [595, 842], "Harvest"), (&TALKS, [720, 540], "Farewell")]
    {
        for format in formats {
            let (safe, report) = sanitized(&document(format));
            let facts = &report["facts"];
            let found = json!([facts["format"], facts["pages"], facts["width"], facts["height"], report["helpers"]]);
            assert_eq!(found, json!([format, 2, size[0], size[1], ["libreoffice"]]));
            assert!(text(&safe, &["--pages", "2"]).contains(word), "{format}");
        }
    }
}

#[test]
fn page_is_as_libreoffice_draws_it_unconfined() {
    let file = document("docx");
    let ours = convert(&file, "png", &ON).pixels();
    assert!(ours == convert(&unconfined("letter.docx", &file, "pdf"), "png", &[]).pixels());
}

#[test]
fn book_has_a_page_for_each_chapter_and_its_pictures() {
    let (safe, report) = sanitized(&book());
    assert_eq!(report["facts"]["pages"], 2);
    assert!(text(&safe, &["--pages", "1"]).contains("Café au lait & tea"));
    let second = pixels(&convert(&safe, "png", &["--pages", "2"]).bytes);
    assert!(second.pixels().filter(|pixel| pixel[0] > 180 && pixel[1] < 70).count() > 10_000);
}

#[test]
fn inspect_counts_pages_only_with_the_helper() {
    let file = document("odt");
    let seen = |flags| {
        let facts = json("inspect", &file, flags);
        json!([facts["pages"], facts["width"], facts["office"]["title"], facts["helpers"]])
    };
    assert_eq!(seen(&[]), json!([0, 0, "Größe & Maß", null]));
    assert_eq!(seen(&ON), json!([2, 420, "Größe & Maß", ["libreoffice"]]));
}

/// The files are ones that the box lets LibreOffice read, so it is LibreOffice itself that must not.
#[test]
fn links_are_never_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let picture = "/usr/lib/libreoffice/program/intro.png";
    assert!(std::fs::exists(picture).unwrap());
    let linked = format!(
        r#"<text:section text:name="S"><text:section-source xlink:href="file:///etc/fonts/fonts.conf" text:filter-name="Text"/><text:p>Stale</text:p></text:section>
        <text:p><draw:frame svg:width="5cm" svg:height="3cm" text:anchor-type="as-char"><draw:image xlink:href="file://{picture}"/></draw:frame>
        <draw:frame svg:width="2cm" svg:height="2cm" text:anchor-type="as-char"><draw:image xlink:href="http://{}/a.png"/></draw:frame></text:p></office:text>"#,
        listener.local_addr().unwrap()
    );
    let with_links = edited(&document("odt"), "content.xml", "</office:text>", &linked);
    let (safe, _) = sanitized(&with_links);
    let words = text(&safe, &[]);
    assert!(words.contains("Stale") && !words.contains("fontconfig"), "{words}");
    let page = |file: &[u8]| convert(file, "png", &["--pages", "2", ON[0], ON[1]]).pixels();
    let missing = edited(&with_links, "content.xml", "intro.png", "outro.png");
    assert!(page(&with_links) == page(&missing));
    assert!(listener.accept().is_err());
}

#[test]
fn macros_never_run_and_are_reported_as_removed() {
    let source = String::from_utf8(crate::support::read_fixture("office/letter.fodt")).unwrap();
    let scripts = r#"<office:scripts xmlns:script="urn:oasis:names:tc:opendocument:xmlns:script:1.0"
        xmlns:ooo="http://openoffice.org/2004/office" xmlns:dom="http://www.w3.org/2001/xml-events">
        <office:script script:language="ooo:Basic"><ooo:libraries><ooo:library-embedded ooo:name="Standard"><ooo:module ooo:name="M">
        <ooo:source-code>Sub Main
ThisComponent.Text.String = "Hijacked"
End Sub</ooo:source-code></ooo:module></ooo:library-embedded></ooo:libraries></office:script>
        <office:event-listeners><script:event-listener script:language="ooo:script" script:event-name="dom:load" xlink:type="simple"
        xlink:href="vnd.sun.star.script:Standard.M.Main?language=Basic&amp;location=document"/></office:event-listeners>
        </office:scripts><office:automatic-styles>"#;
    let file = unconfined("macro.fodt", source.replace("<office:automatic-styles>", scripts).as_bytes(), "odt");
    let (safe, report) = sanitized(&file);
    let words = text(&safe, &[]);
    assert!(words.contains("Dear reader") && !words.contains("Hijacked"), "{words}");
    assert_eq!(report["removed"], json!(["scripts", "links"]));
}

#[test]
fn helper_is_held_to_the_jobs_limits() {
    let file = document("docx");
    let with = |flags: [&str; 2]| json("convert", &file, &["-o", "a.png", ON[0], ON[1], flags[0], flags[1]]);
    assert_error(&with(["--timeout", "150ms"]), "limit", "--timeout");
    // What the helper writes is larger than the upload.
    assert_eq!(with(["--max-input", &file.len().to_string()])["helpers"], json!(["libreoffice"]));
    assert_eq!(json("convert", &samples::png(4, 4), &["-o", "a.png", ON[0], ON[1]]).get("helpers"), None);
}

#[test]
fn document_and_its_pdf_keep_their_names_apart() {
    let scratch = Scratch::new();
    scratch.write("in/cv.rtf", br"{\rtf1 cv}");
    scratch.write("in/cv.pdf", samples::pdf(1));
    scratch.write("in/note.rtf", br"{\rtf1 note}");
    scratch.run(&["sanitize", "in", "-o", "out/", ON[0], ON[1]]).ok();
    assert_eq!(scratch.files()[3..], ["out/cv.pdf", "out/cv.rtf.pdf", "out/note.pdf"]);
}
