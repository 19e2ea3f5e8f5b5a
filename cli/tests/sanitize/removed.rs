//! What a sanitized file lacks is listed and warned of.

use crate::build::{HELVETICA, Pdf, qpdf, say};
use crate::support::{self, read_fixture};
use crate::{sanitize, text_json, warnings};

fn document(catalog: &str, annotation: &str) -> Vec<u8> {
    let mut pdf = Pdf::default();
    pdf.catalog = catalog.into();
    let annotation = if annotation.is_empty() { String::new() } else { format!("<< /Rect [0 0 9 9] {annotation} >>") };
    pdf.page(HELVETICA, &say(20, 50, 10, "one"));
    pdf.page(&format!("{HELVETICA} /Annots [{annotation}]"), &say(20, 50, 10, "two")).bytes()
}

#[test]
fn each_kind_that_is_removed_is_listed_and_warned_of() {
    let cases = [
        ("/Names << /JavaScript << /Names [(a) << /S /JavaScript /JS (x) >>] >> >>", "", "scripts"),
        ("/AA << /WC << /S /JavaScript /JS (x) >> >>", "", "scripts"),
        ("/OpenAction << /S /Launch /F (x) >>", "", "actions"),
        ("/Names << /EmbeddedFiles << /Names [(a) << /EF << /F 3 0 R >> >>] >> >>", "", "attachments"),
        ("", "/Subtype /FileAttachment /FS (x)", "attachments"),
        ("", "/Subtype /Widget /FT /Tx /V (x)", "forms"),
        ("", "/Subtype /Link /A << /S /URI /URI (https://example.org/) >>", "links"),
        ("/Perms << /DocMDP << /Type /Sig /ByteRange [0 0 0 0] >> >>", "", "signatures"),
        ("", "/Subtype /Movie", "media"),
        ("", "/Subtype /Text /Contents (Check this)", "comments"),
        ("/OCProperties << /OCGs [<< /Type /OCG /Name (a) >>] /D << >> >>", "", "layers"),
        ("/StructTreeRoot << /K [] >>", "", "tags"),
    ];
    for (catalog, annotation, kind) in cases {
        let clean = sanitize(&document(catalog, annotation), &[]);
        assert_eq!(clean.removed(), [kind]);
        let all = clean.report["warnings"].as_array().unwrap();
        let warning = all.iter().find(|warning| warning["kind"] == "removed").unwrap();
        assert!(warning["message"].as_str().unwrap().contains(kind.replace("media", "video").as_str()), "{warning}");
    }
}

#[test]
fn nothing_is_reported_of_a_plain_file_or_of_pages_left_out() {
    let plain = sanitize(&document("/OpenAction [4 0 R /Fit] /AcroForm << /Fields [] >>", ""), &[]);
    assert_eq!((plain.removed(), plain.warnings()), (vec![], vec![]));
    let noted = document("", "/Subtype /Text /Contents (Check this)");
    assert!(sanitize(&noted, &["--pages", "1"]).removed().is_empty());
    assert!(support::convert(&noted, "png", &["--pages", "2"]).warnings().is_empty());
}

#[test]
fn encryption_and_signatures_are_reported() {
    let locked = qpdf(&document("", ""), &["--encrypt", "", "owner", "256", "--"]);
    assert_eq!(sanitize(&locked, &[]).removed(), ["encryption"]);
    assert_eq!(sanitize(&read_fixture("reports/pdf_signed.pdf"), &[]).removed(), ["forms", "signatures"]);
}

#[test]
fn a_portfolio_does_not_lose_its_documents_in_silence() {
    let pdf = read_fixture("reports/pdf_portfolio.pdf");
    let clean = sanitize(&pdf, &[]);
    assert_eq!((clean.removed(), clean.warnings()), (vec!["attachments"], vec!["not_drawn", "removed"]));
    assert!(clean.report["warnings"][0]["message"].as_str().unwrap().contains("portfolio"));
    assert_eq!(warnings(&text_json(&pdf)), ["not_drawn"]);
}
