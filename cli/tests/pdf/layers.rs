//! What a layer hides is in neither the picture nor the text.

use crate::build::{HELVETICA, Pdf, say};
use crate::support::text;
use crate::{ink, render};

/// Layer 3 is on and 4 is off. 5 is an expression that holds, and 6 one that contains itself.
fn with_layers() -> Pdf {
    let mut pdf = Pdf::default();
    for object in ["<< /Type /OCG /Name (on) >>", "<< /Type /OCG /Name (off) >>", "[/Not 4 0 R]", "[/Not 6 0 R]"] {
        pdf.add(object);
    }
    pdf.catalog = "/OCProperties << /OCGs [3 0 R 4 0 R] /D << /OFF [4 0 R] >> >>".into();
    pdf
}

/// A word under `rule`: as marked content, in a form, and in an annotation.
fn pages(rule: &str, is_direct: bool) -> [Vec<u8>; 3] {
    let word = say(10, 50, 20, "word");
    [0, 1, 2].map(|way| {
        let mut pdf = with_layers();
        let rule = format!("<< /Type /OCMD {rule} >>");
        let rule = if is_direct { rule } else { pdf.add(rule) };
        let form =
            pdf.form(&format!("{HELVETICA} {}", if way == 1 { format!("/OC {rule}") } else { String::new() }), &word);
        let resources =
            HELVETICA.replacen("<<", &format!("<< /Properties << /L {rule} >> /XObject << /X {form} >>"), 1);
        let stamp = format!("/Annots [<< /Subtype /Stamp /Rect [0 0 200 100] /OC {rule} /AP << /N {form} >> >>]");
        match way {
            0 => pdf.page(&resources, &format!("/OC /L BDC {word} EMC")).bytes(),
            1 => pdf.page(&resources, "/X Do").bytes(),
            _ => pdf.page(&stamp, "").bytes(),
        }
    })
}

#[test]
fn visibility_expression_decides_what_shows() {
    let rules = [
        ("/VE [/Not 3 0 R]", false),
        ("/VE [/Not 4 0 R]", true),
        ("/VE [/And 3 0 R 4 0 R]", false),
        ("/VE [/Or 4 0 R [/And 3 0 R 5 0 R]]", true),
        ("/VE [/Not [/Or 99 0 R 5 0 R]]", false),
        // The expression goes before the list, which serves if it is malformed.
        ("/OCGs [4 0 R] /VE [/And 3 0 R]", true),
        ("/OCGs [3 0 R] /VE [/Or 4 0 R]", false),
        ("/OCGs 4 0 R /VE 6 0 R", false),
        ("/OCGs [3 0 R 4 0 R] /P /AllOn", false),
        ("/OCGs [3 0 R 4 0 R] /P /AnyOff", true),
    ];
    for ((rule, shows), is_direct) in rules.into_iter().zip([true, false, false, false].into_iter().cycle()) {
        for (way, pdf) in pages(rule, is_direct).iter().enumerate() {
            assert_eq!(ink(&render(pdf).pixels()).is_some(), shows, "{rule}, way {way}");
            assert_eq!(text(pdf, &[]).contains("word"), shows, "{rule}, way {way}");
        }
    }
}
