//! Documents that LibreOffice writes from the flat files in `fixtures/office`, and archives that are made by hand.

use std::collections::HashMap;
use std::io::{Cursor, Read, Write};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::support::{Run, Scratch, read_fixture};

pub const LETTERS: [&str; 4] = ["docx", "doc", "odt", "rtf"];
pub const LEDGERS: [&str; 3] = ["xlsx", "xls", "ods"];
pub const TALKS: [&str; 3] = ["pptx", "ppt", "odp"];

/// The letter, the ledger or the talk, whichever this format can hold.
pub fn document(format: &'static str) -> Vec<u8> {
    static MADE: Mutex<Option<HashMap<&str, Vec<u8>>>> = Mutex::new(None);
    let source = match format {
        _ if LEDGERS.contains(&format) => "ledger.fods",
        _ if TALKS.contains(&format) => "talk.fodp",
        _ => "letter.fodt",
    };
    let make = || unconfined(source, &read_fixture(&format!("office/{source}")), format);
    MADE.lock().unwrap().get_or_insert_default().entry(format).or_insert_with(make).clone()
}

/// What `soffice --convert-to` makes of a file.
pub fn unconfined(name: &str, file: &[u8], format: &str) -> Vec<u8> {
    // One profile, since a new one takes seconds to make, and so one run at a time.
    static HOME: OnceLock<Mutex<Scratch>> = OnceLock::new();
    let home = HOME.get_or_init(|| Scratch::new().into()).lock().unwrap();
    let path = home.write(name, file);
    let mut soffice = Command::new("soffice");
    soffice.args(["--headless", "--convert-to", format, "--outdir", "out"]).arg(&path);
    Run::of(soffice.env("HOME", home.path("")).env_remove("XDG_CONFIG_HOME").current_dir(home.path(""))).ok();
    home.read(format!("out/{}.{format}", path.file_stem().unwrap().display()))
}

pub fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        let method =
            if *name == "mimetype" { zip::CompressionMethod::Stored } else { zip::CompressionMethod::Deflated };
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The archive with `from` replaced by `to` in one part, which is added if it is not there.
pub fn edited(file: &[u8], part: &str, from: &str, to: &str) -> Vec<u8> {
    let mut reader = ZipArchive::new(Cursor::new(file)).unwrap();
    let mut parts = Vec::new();
    for index in 0..reader.len() {
        let (mut entry, mut bytes) = (reader.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        parts.push((entry.name().unwrap().into_owned(), bytes));
    }
    match parts.iter_mut().find(|(name, _)| name == part) {
        Some((_, bytes)) => {
            let text = String::from_utf8(bytes.clone()).unwrap();
            assert!(text.contains(from), "{part} lacks {from}");
            *bytes = text.replacen(from, to, 1).into();
        }
        None => parts.push((part.to_owned(), to.into())),
    }
    archive(&parts.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect::<Vec<_>>())
}

/// A book of two chapters, whose spine is not in the archive's order. The second has a red picture.
pub fn book() -> Vec<u8> {
    let container = r#"<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>"#;
    let package = r#"<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata><dc:title>Tides</dc:title></metadata>
        <manifest><item id="b" href="text/z%20b.xhtml"/><item id="a" href="text/a.xhtml"/></manifest>
        <spine><itemref idref="b"/><itemref idref="a"/></spine></package>"#;
    let first = "<html><head><title>Unseen</title><style>p{}</style></head><body><h1>Ebb</h1>
        <p>Caf&eacute;  <i>au</i>\n lait &amp; tea<br>below</p><table><tr><td><p>a</p></td><td>b</td></tr></table></body></html>";
    let second = r#"<html><body><p>Flow</p><img src="../red.png"/></body></html>"#;
    archive(&[
        ("mimetype", b"application/epub+zip"),
        ("META-INF/container.xml", container.as_bytes()),
        ("OPS/book.opf", package.as_bytes()),
        ("OPS/text/a.xhtml", second.as_bytes()),
        ("OPS/text/z b.xhtml", first.as_bytes()),
        ("OPS/red.png", &crate::support::samples::png(200, 200)),
    ])
}
