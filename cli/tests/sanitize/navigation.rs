//! Bookmarks and links between pages are kept, and links to addresses on request.

use serde_json::{Value, json};

use crate::build::{HELVETICA, Pdf, noise, qpdf, say, utf16};
use crate::{Clean, sanitize};

/// The three pages of a [`book`].
const PAGES: [&str; 3] = ["4 0 R", "6 0 R", "8 0 R"];

/// Three pages, of which the first has a link for each of `links`, and bookmarks for all.
fn book(links: &[&str], second_page: &str) -> Pdf {
    let links: String = links.iter().map(|to| format!("<< /Subtype /Link /Rect [10 20 60 30] {to} >>")).collect();
    let mut pdf = Pdf::default();
    pdf.page(&format!("{HELVETICA} /Annots [{links}]"), &say(12, 22, 8, "Contents"));
    pdf.page(&format!("{HELVETICA} {second_page}"), &say(20, 50, 10, "Second"));
    pdf.page(HELVETICA, &say(20, 50, 10, "Third"));
    assert_eq!(pdf.kids, PAGES);
    pdf.add("<< /Title (Contents) /Dest [4 0 R /Fit] /Next 10 0 R >>");
    pdf.add(format!("<< /Title {} /Dest (second) /First 11 0 R /Count 1 >>", utf16("Zwölf (語)")));
    pdf.add("<< /Title (Third) /A << /S /GoTo /D /third >> >>");
    pdf.catalog = "/Outlines << /First 9 0 R >> /Dests << /third << /D [8 0 R /FitH 70] >> >>
        /Names << /Dests << /Kids [<< /Names [(second) [6 0 R /XYZ 20 60 0]] >>] >> >>"
        .into();
    pdf
}

const INNER: [&str; 4] =
    ["/Dest [8 0 R /Fit]", "/Dest (second)", "/A << /S /GoTo /D /third >>", "/A << /S /Named /N /NextPage >>"];

/// The file as qpdf reads it.
struct Read(Value);

impl Read {
    fn of(clean: &Clean) -> Self {
        Self(serde_json::from_slice(&clean.read("qpdf", &["--json=2"], &[])).unwrap())
    }

    fn object(&self, reference: &Value) -> &Value {
        &self.0["qpdf"][1][format!("obj:{}", reference.as_str().unwrap())]["value"]
    }

    /// Such as "2 20 60" for a point on page 2.
    fn place(&self, destination: &Value) -> String {
        let page =
            self.0["pages"].as_array().unwrap().iter().position(|page| page["object"] == destination[0]).unwrap();
        format!("{} {}", page + 1, numbers(destination)).trim().to_owned()
    }

    /// Each link of page 1: its rectangle, and where it leads.
    fn links(&self) -> Vec<(String, String)> {
        let list = &self.object(&self.0["pages"][0]["object"])["/Annots"];
        let list = if list.is_null() { &Vec::new() } else { self.object(list).as_array().unwrap() };
        let link = |link: &Value| match link["/A"]["/URI"].as_str() {
            Some(address) => (numbers(&link["/Rect"]), address.trim_start_matches("u:").to_owned()),
            None => (numbers(&link["/Rect"]), self.place(&link["/Dest"])),
        };
        list.iter().map(|reference| link(self.object(reference))).collect()
    }

    fn destinations(&self) -> Vec<String> {
        self.links().into_iter().map(|(_, to)| to).collect()
    }

    fn bookmarks(&self) -> Value {
        self.level(&self.0["outlines"])
    }

    fn level(&self, items: &Value) -> Value {
        let item = |item: &Value| json!([item["title"], self.place(&item["dest"]), self.level(&item["kids"])]);
        items.as_array().unwrap().iter().map(item).collect()
    }
}

fn numbers(array: &Value) -> String {
    let numbers = array.as_array().unwrap().iter().filter_map(Value::as_f64);
    numbers.map(|number| number.round().to_string()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_all_kept(clean: &Clean) {
    let read = Read::of(clean);
    assert_eq!(read.destinations(), ["3", "2 20 60", "3 0 70", "2"]);
    assert_eq!(read.links()[0].0, "10 20 60 30");
    assert_eq!(read.bookmarks(), json!([["Contents", "1", []], ["Zwölf (語)", "2 20 60", [["Third", "3 0 70", []]]]]));
}

#[test]
fn bookmarks_and_links_between_pages_are_kept() {
    let pdf = book(&INNER, "").bytes();
    let capped = Clean::by("convert", &pdf, &["--max-bytes", "100000"]);
    assert_eq!(capped.text(), "Contents Second Third");
    for clean in [sanitize(&pdf, &[]), sanitize(&pdf, &["--no-text"]), capped] {
        assert_all_kept(&clean);
        assert_eq!((clean.removed(), clean.warnings()), (vec![], vec![]));
    }
    assert_all_kept(&sanitize(&qpdf(&pdf, &["--object-streams=generate", "--encrypt", "", "x", "256", "--"]), &[]));
    assert_all_kept(&sanitize(&sanitize(&pdf, &[]).scratch.read("out.pdf"), &[]));
}

#[test]
fn a_file_that_is_read_a_few_pages_at_a_time_keeps_them_too() {
    let mut pdf = book(&INNER, "");
    pdf.stream("", noise(3, 17 << 20));
    assert_all_kept(&sanitize(&pdf.bytes(), &[]));
}

#[test]
fn they_follow_the_pages_that_are_picked() {
    let clean = sanitize(&book(&INNER, "").bytes(), &["--pages", "1,3"]);
    let read = Read::of(&clean);
    assert_eq!(read.destinations(), ["2", "2 0 70", "2"]);
    assert_eq!(read.bookmarks(), json!([["Contents", "1", []], ["Third", "2 0 70", []]]));
    assert_eq!(clean.removed(), ["links", "bookmarks"]);
}

#[test]
fn they_follow_a_page_that_is_turned_cropped_or_padded() {
    let pdf = book(&["/Dest (second)"], "").bytes();
    let cases = [
        (&["--rotate", "90"][..], "20 140 30 190", "2 60 180"),
        (&["--flip", "horizontal"], "140 20 190 30", "2 180 60"),
        (&["--width", "100"], "10 20 60 30", "2 20 60"),
        (&["--width", "400", "--height", "400", "--fit", "contain"], "10 70 60 80", "2 20 110"),
        (&["--dpi", "72", "--crop", "15,30,100,60"], "0 10 45 20", "2 5 50"),
    ];
    for (flags, area, to) in cases {
        assert_eq!(Read::of(&Clean::by("convert", &pdf, flags)).links(), [(area.into(), to.into())], "{flags:?}");
    }
    let stored_turned = book(&["/Dest (second)"], "/Rotate 90 /CropBox [10 0 200 100] /UserUnit 2").bytes();
    assert_eq!(Read::of(&sanitize(&stored_turned, &[])).destinations(), ["2 120 360"]);
}

#[test]
fn only_web_and_mail_addresses_are_kept_and_only_on_request() {
    let addresses = [
        "https://example.org/a b?c=\\)",
        "HTTP://example.org/",
        "mailto:a@example.org?subject=Hi",
        "javascript:marker",
        "file:///marker",
        "mailto:a@example.org?attach=marker",
    ];
    let mut links = addresses.map(|address| format!("/A << /S /URI /URI ({address}) >>")).to_vec();
    links.push("/A << /S /GoToR /F (marker) /D [0 /Fit] >>".into());
    links.push("/A << /S /GoTo /D [6 0 R /Fit] /Next << /S /JavaScript /JS (marker) >> >>".into());
    let pdf = book(&links.iter().map(String::as_str).collect::<Vec<_>>(), "").bytes();
    assert_eq!(Read::of(&sanitize(&pdf, &[])).destinations(), ["2"]);

    let clean = sanitize(&pdf, &["--keep-links"]);
    let read = Read::of(&clean);
    assert_eq!(read.destinations(), ["https://example.org/a%20b?c=)", addresses[1], addresses[2], "2"]);
    assert!(!read.0.to_string().contains("marker"));
    assert_eq!(clean.removed(), ["scripts", "actions", "links"]);
}

#[test]
fn an_address_or_a_title_does_not_give_a_covered_word_away() {
    let mut pdf = Pdf::default();
    pdf.catalog = "/Outlines << /First 5 0 R >>".into();
    let link = "<< /Subtype /Link /Rect [58 45 130 62] /A << /S /URI /URI (mailto:jones@example.org) >> >>";
    let content = say(10, 50, 10, "Witness") + &say(60, 50, 10, "Jones") + "58 45 72 17 re f";
    pdf.page(&format!("{HELVETICA} /Annots [{link}]"), &content);
    pdf.add("<< /Title (Witness Jones) /Dest [4 0 R /Fit] /Next 6 0 R >>");
    pdf.add("<< /Title (Witness) /Dest [4 0 R /Fit] >>");
    for flags in [&["--keep-links"][..], &["--keep-links", "--no-text"]] {
        let read = Read::of(&sanitize(&pdf.bytes(), flags));
        assert_eq!((read.links(), read.bookmarks()), (vec![], json!([["Witness", "1", []]])));
    }
}

#[test]
fn bookmarks_that_loop_or_nest_without_end_are_cut_to_size() {
    let mut pdf = Pdf::default();
    pdf.catalog = "/Outlines << /First 5 0 R >>".into();
    pdf.page(HELVETICA, &say(10, 50, 10, "Deep"));
    for next in 6..106 {
        pdf.add(format!("<< /Title ({}) /Dest [4 0 R /Fit] /First {next} 0 R /Next 5 0 R >>", "é".repeat(2000)));
    }
    let listed = sanitize(&pdf.bytes(), &[]).print("mutool", &["show"], &["outline"]);
    let depths: Vec<_> = listed.lines().map(|line| line.split('"').next().unwrap().matches('\t').count()).collect();
    assert_eq!((depths.len(), depths[99] - depths[0]), (100, 31));
}

#[test]
fn each_of_several_inputs_keeps_its_links_and_bookmarks_to_its_own_pages() {
    let file = book(&INNER[..1], "").bytes();
    let read = Read::of(&crate::combined::combine(&[("a.pdf", file)], "glovebox sanitize a.pdf a.pdf"));
    let outline = read.0["outlines"].as_array().unwrap();
    assert_eq!(outline.iter().map(|mark| mark["destpageposfrom1"].as_u64().unwrap()).collect::<Vec<_>>(), [1, 2, 4, 5]);
    let link = &read.object(&read.object(&read.0["pages"][3]["object"])["/Annots"])[0];
    assert_eq!(read.place(&read.object(link)["/Dest"]), "6");
}
