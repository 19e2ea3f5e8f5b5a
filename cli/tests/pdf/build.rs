//! Writes small PDFs.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use crate::support::{RgbaImage, Scratch, pixels, tool};

/// Resources in which `/F` is Helvetica.
pub const HELVETICA: &str =
    "/Resources << /Font << /F << /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >>";

/// Object 1 is the catalog, and object 2 the root of the pages, which are 200 by 100 points.
#[derive(Default)]
pub struct Pdf {
    objects: Vec<Vec<u8>>,
    pub kids: Vec<String>,
    /// Further entries of each.
    pub catalog: String,
    pub root: String,
    pub trailer: String,
}

impl Pdf {
    /// The reference that the next object will get.
    pub fn next(&self) -> String {
        format!("{} 0 R", self.objects.len() + 3)
    }

    pub fn add(&mut self, object: impl Into<Vec<u8>>) -> String {
        let reference = self.next();
        self.objects.push(object.into());
        reference
    }

    pub fn stream(&mut self, entries: &str, data: impl AsRef<[u8]>) -> String {
        let head = format!("<< {entries} /Length {} >>\nstream\n", data.as_ref().len());
        self.add([head.as_bytes(), data.as_ref(), b"\nendstream"].concat())
    }

    pub fn form(&mut self, entries: &str, content: &str) -> String {
        self.stream(&format!("/Subtype /Form /BBox [0 0 200 100] {entries}"), content)
    }

    pub fn page(&mut self, entries: &str, content: &str) -> &mut Self {
        let contents = self.stream("", content);
        self.bare_page(&format!("/Contents {contents} {entries}"))
    }

    pub fn bare_page(&mut self, entries: &str) -> &mut Self {
        let page = self.add(format!("<< /Type /Page /Parent 2 0 R {entries} >>"));
        self.kids.push(page);
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let catalog = format!("<< /Type /Catalog /Pages 2 0 R {} >>", self.catalog);
        let count = if self.root.contains("/Count") { String::new() } else { format!("/Count {}", self.kids.len()) };
        let root =
            format!("<< /Type /Pages /MediaBox [0 0 200 100] /Kids [{}] {count} {} >>", self.kids.join(" "), self.root);
        let objects = [catalog.as_bytes(), root.as_bytes()].into_iter().chain(self.objects.iter().map(Vec::as_slice));
        let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), "0000000000 65535 f \n".to_owned());
        for (number, object) in (1..).zip(objects) {
            table += &format!("{:010} 00000 n \n", file.len());
            file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
        }
        let (size, start) = (self.objects.len() + 3, file.len());
        let trailer = format!("<< /Size {size} /Root 1 0 R {} >>", self.trailer);
        file.extend(format!("xref\n0 {size}\n{table}trailer\n{trailer}\nstartxref\n{start}\n%%EOF\n").bytes());
        file
    }
}

pub fn one_page(entries: &str, content: &str) -> Vec<u8> {
    Pdf::default().page(entries, content).bytes()
}

/// Instructions that write `text` in the font `/F`.
pub fn say(x: u32, y: u32, size: u32, text: &str) -> String {
    format!("BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n")
}

/// `text` as a PDF string in UTF-16.
pub fn utf16(text: &str) -> String {
    format!("<feff{}>", hex(text))
}

pub fn hex(text: &str) -> String {
    text.encode_utf16().map(|unit| format!("{unit:04x}")).collect()
}

/// A composite font that is not embedded, in which the codes are `text`'s UTF-16.
pub fn unicode_font(pdf: &mut Pdf, name: &str, encoding: &str, text: &str) -> String {
    let pairs: String = text.chars().map(|char| format!("<{0}> <{0}> ", hex(&char.to_string()))).collect();
    let map = pdf.stream(
        "",
        format!(
            "begincmap 1 begincodespacerange <0000> <ffff> endcodespacerange {} beginbfchar {pairs} endbfchar endcmap",
            text.chars().count()
        ),
    );
    let descendant =
        "<< /Subtype /CIDFontType2 /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>";
    format!(
        "/Resources << /Font << /F << /Subtype /Type0 /BaseFont /{name} /Encoding /{encoding} /ToUnicode {map} /DescendantFonts [{descendant}] >> >> >>"
    )
}

pub fn deflate(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

/// Bytes that do not compress, the same each time.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let step =
        |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    std::iter::successors(Some(seed), step).skip(2).take(len).map(|state| (state >> 56) as u8).collect()
}

/// `pdf` as qpdf writes it with these options.
pub fn qpdf(pdf: &[u8], options: &[&str]) -> Vec<u8> {
    let scratch = Scratch::new();
    let path = scratch.write("in.pdf", pdf);
    tool("qpdf", [&["--warning-exit-0"], options, &[path.to_str().unwrap(), "-"]].concat())
}

/// Page 1 as Poppler draws it.
pub fn poppler(pdf: &[u8], dpi: u32) -> RgbaImage {
    let scratch = Scratch::new();
    let path = scratch.write("in.pdf", pdf);
    pixels(&tool("pdftoppm", ["-png", "-singlefile", "-r", &dpi.to_string(), path.to_str().unwrap()]))
}

pub fn replaced(file: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = file.windows(old.len()).rposition(|part| part == old.as_bytes()).expect("the file has the old text");
    [&file[..at], new.as_bytes(), &file[at + old.len()..]].concat()
}
