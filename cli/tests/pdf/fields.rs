//! A filled form never comes out blank in silence.

use crate::build::{Pdf, utf16};
use crate::support::{self, assert_pixel, convert};
use crate::{BLUE, RED, assert_ink, ink, render};

fn with_field(mut pdf: Pdf, form: &str, field: &str) -> Vec<u8> {
    let widget = pdf.add(format!("<< /Subtype /Widget /Rect [20 30 180 70] {field} >>"));
    pdf.catalog = format!("/AcroForm << /Fields [{widget}] /DA (/Helv 12 Tf 0 g) {form} >>");
    pdf.page(&format!("/Annots [{widget}]"), "").bytes()
}

fn form(field: &str) -> Vec<u8> {
    with_field(Pdf::default(), "", field)
}

#[test]
fn each_kind_of_field_shows_its_value() {
    let fields = [
        ("/FT /Tx /V (Jane \\(Doe\\))".to_owned(), "Jane (Doe)\n"),
        ("/Parent << /FT /Tx /V (inherited) >>".into(), "inherited\n"),
        (format!("/FT /Tx /V {}", utf16("Müller 5 €")), "Müller 5 €\n"),
        (
            "/FT /Tx /Ff 4096 /V (a line that is too long for its box\\nnext)".into(),
            "a line that is too long for its\nbox\nnext\n",
        ),
        ("/FT /Tx /Ff 8192 /V (secret)".into(), "******\n"),
        ("/FT /Tx /Ff 16777216 /MaxLen 8 /V (123)".into(), "1 2 3\n"),
        ("/FT /Tx /RV (<body><p>rich &amp; plain</p></body>)".into(), "rich & plain\n"),
        ("/FT /Ch /Ff 131072 /Opt [[(de) (Germany)] [(fr) (France)]] /V (fr)".into(), "France\n"),
        ("/FT /Ch /Opt [(red) (green) (blue) (cyan) (pink)] /V [(cyan)]".into(), "cyan\npink\n"),
        ("/FT /Btn /Ff 65536 /MK << /CA (Send) >>".into(), "Send\n"),
    ];
    for (field, text) in fields {
        assert_eq!(support::text(&form(&field), &[]), text, "{field}");
        assert!(ink(&render(&form(&field)).pixels()).is_some(), "{field}");
    }
}

#[test]
fn value_follows_alignment_size_and_turn() {
    // In Helvetica a capital H is 0.72 wide and high, and its ink 0.56 wide.
    let letter = |entries: &str| render(&form(&format!("/FT /Tx /V (H) {entries}"))).pixels();
    assert_ink(&letter("/DA (/Helv 20 Tf)"), [25, 42, 36, 57], 1);
    assert_ink(&letter("/DA (/Helv 20 Tf) /Q 1"), [94, 42, 106, 57], 1);
    assert_ink(&letter("/DA (/Helv 20 Tf) /Q 2"), [164, 42, 175, 57], 1);
    assert_ink(&letter("/DA (/Helv 20 Tf) /Q 1 /MK << /R 90 >>"), [92, 44, 107, 56], 1);
    assert_ink(&letter("/DA (/Helv 0 Tf) /Q 1"), [91, 37, 109, 61], 2);
}

#[test]
fn field_has_its_background_and_border() {
    let image = render(&form("/FT /Tx /MK << /BG [0 0 1] /BC [1 0 0] >> /BS << /W 4 >>")).pixels();
    assert_pixel(&image, [22, 50], RED, 0);
    assert_pixel(&image, [100, 50], BLUE, 0);
}

#[test]
fn stored_appearance_gives_way_only_if_blank_or_declared_stale() {
    let old = "/Tx BMC BT /F 30 Tf 10 30 Td (old) Tj ET EMC";
    for (stored, entries, text) in
        [(old, "", "old\n"), (old, "/NeedAppearances true", "new\n"), ("/Tx BMC EMC", "", "new\n"), ("", "", "new\n")]
    {
        let mut pdf = Pdf::default();
        let field = format!("/FT /Tx /V (new) /AP << /N {} >>", pdf.form("", stored));
        assert_eq!(support::text(&with_field(pdf, entries, &field), &[]), text, "{stored} {entries}");
    }
}

#[test]
fn box_is_ticked_by_its_state_or_its_value() {
    for (entries, ticked) in
        [("/V /Yes /AS /Yes", true), ("/V /Yes", true), ("/V (On)", true), ("/V /Off /AS /Off", false), ("", false)]
    {
        assert_eq!(ink(&render(&form(&format!("/FT /Btn {entries}"))).pixels()).is_some(), ticked, "{entries}");
    }
}

#[test]
fn only_the_chosen_radio_button_is_on() {
    let mut pdf = Pdf::default();
    let on = pdf.form("", "0 0 200 100 re f");
    let group = pdf.add("<< /FT /Btn /Ff 32768 /V /B /Kids [5 0 R 6 0 R] >>");
    let [a, b] = [("A", 20), ("B", 100)].map(|(state, x)| {
        pdf.add(format!(
            "<< /Subtype /Widget /Parent {group} /Rect [{x} 40 {} 60] /AP << /N << /{state} {on} >> >> >>",
            x + 20
        ))
    });
    assert_ink(&render(&pdf.page(&format!("/Annots [{a} {b}]"), "").bytes()).pixels(), [100, 40, 120, 60], 0);
}

#[test]
fn value_in_another_script_takes_a_granted_font_or_warns() {
    for value in ["Иванов", "山田太郎"] {
        let pdf = form(&format!("/FT /Tx /V {}", utf16(value)));
        let drawn = render(&pdf);
        assert!(ink(&drawn.pixels()).is_some_and(|[left, _, right, _]| right - left > 35), "{value}");
        assert_eq!(drawn.warnings(), [""; 0]);
        assert_eq!(support::text(&pdf, &[]).trim(), value);
        assert_eq!(convert(&pdf, "png", &["--no-fonts"]).warnings(), ["not_drawn"]);
    }
}

#[test]
fn tick_box_shows_though_one_of_its_states_is_no_stream() {
    let tick_box = |states: &str, entries: &str| {
        let mut pdf = Pdf::default();
        let drawing = pdf.form("", "1 0 0 rg 0 0 20 100 re f");
        let states = states.replace("STREAM", &drawing);
        render(&with_field(pdf, "", &format!("/FT /Btn /AP << /N << {states} >> >> {entries}"))).pixels()
    };
    for broken in ["<< >>", "null", "/Off", "()", "99 0 R"] {
        let (no_off, no_yes) = (format!("/Yes STREAM /Off {broken}"), format!("/Yes {broken} /Off STREAM"));
        assert_pixel(&tick_box(&no_off, "/AS /Yes"), [25, 50], RED, 0);
        assert_pixel(&tick_box(&no_off, "/AS /Off /MK << /BC [0 0 1] >>"), [20, 50], BLUE, 0);
        assert_pixel(&tick_box(&no_yes, "/AS /Off"), [25, 50], RED, 0);
        // The empty box, and a tick in the middle.
        let ticked = tick_box(&no_yes, "/AS /Yes");
        assert_pixel(&ticked, [25, 50], RED, 0);
        assert_ink(&ticked, [20, 30, 114, 70], 2);
    }
    assert!(tick_box("/Yes STREAM /Off << >>", "/AS /Off").get_pixel(100, 30).0[0] < 230);
}

#[test]
fn push_button_is_redrawn_if_the_form_asks() {
    for (form, colour) in [("", RED), ("/NeedAppearances true", BLUE)] {
        let mut pdf = Pdf::default();
        let stored = pdf.form("", "1 0 0 rg 0 0 200 100 re f");
        let button = format!("/FT /Btn /Ff 65536 /MK << /BG [0 0 1] >> /AP << /N {stored} >>");
        assert_pixel(&render(&with_field(pdf, form, &button)).pixels(), [100, 50], colour, 0);
    }
}
