//! The CSS of an SVG. The values of the modern colours were read from Chromium's picture.

use crate::support::{assert_pixel, convert};
use crate::{bounds, messages, svg};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 128, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// The colour of a square with these attributes, in a green group, under this sheet.
#[track_caller]
fn assert_square(sheet: &str, attributes: &str, want: [u8; 4]) {
    let square = format!("<g id='group' fill='green'><g/><rect class='a b' width='99' height='99' {attributes}/></g>");
    let converted = convert(&svg(&format!("<style>{sheet}</style>{square}")), "png", &[]);
    let got = converted.pixels().get_pixel(50, 50).0;
    assert!(
        (0..4).all(|at| got[at].abs_diff(want[at]) <= 1),
        "`{sheet}` and `{attributes}` give {got:?}, not {want:?}"
    );
    assert_eq!(messages(&converted), "");
}

#[test]
fn light_dark_is_light_unless_the_file_allows_only_dark() {
    for (scheme, want) in
        [("normal", RED), ("light dark", RED), ("dark light", RED), ("dark", BLUE), ("only dark", BLUE)]
    {
        let sheet = format!(":root {{ color-scheme: {scheme} }}");
        assert_square(&sheet, "fill='black' style='fill: light-dark(rgb(255, 0, 0), var(--night, #00f));'", want);
        assert_square(&sheet, "fill='light-dark(red, blue)'", want);
    }
    let page = b"<svg width='9' height='9' style='background: #000; background-color: light-dark(red, blue)'/>";
    assert_pixel(&convert(page, "png", &[]).pixels(), [4, 4], RED, 0);
}

#[test]
fn variables_are_inherited_and_filled_in_wherever_a_value_stands() {
    assert_square(":root { --c: red } .a { fill: var(--c) }", "", RED);
    assert_square(":root { --c: blue } g { --c: red }", "style='fill: var(--c)'", RED);
    assert_square("svg { --c: red }", "fill='var(--c)'", RED);
    assert_square("", "fill='var(--no, var(--none, rgb(255, 0, 0)))'", RED);
    assert_square("g { --a: var(--z); --z: 255, 0, 0 }", "fill='rgb(var(--a))'", RED);
    assert_square("svg { --a: red; --b: var(--a) } g { --a: blue }", "fill='var(--b)'", RED);
    assert_square("svg { --c: red; --C: blue }", "fill='VAR( --c )'", RED);
    assert_square("g { --hue: 100 }", "fill='hsl(calc(var(--hue) * 2 + 40) 100% 50%)'", BLUE);
}

#[test]
fn a_variable_without_a_usable_value_leaves_the_inherited_one() {
    assert_square("", "style='fill: red; fill: var(--none)'", GREEN);
    assert_square("g { --size: 3px }", "fill='red' style='fill: var(--size)'", GREEN);
    assert_square("g { --a: var(--b, red); --b: var(--a, red) }", "fill='var(--a, blue)'", BLUE);
    let doubling: String = (1..60).map(|n| format!("--v{n}: var(--v{0}) var(--v{0});", n - 1)).collect();
    assert_square(&format!("svg {{ --v0: red; {doubling} }}"), "fill='var(--v59, blue)'", BLUE);
}

#[test]
fn each_use_gives_its_own_variables_to_what_it_shows() {
    let file = svg("<symbol id='part'><rect width='50' height='50' fill='var(--c, green)'/></symbol>
        <defs><g id='icon'><use href='#part'/><use href='#icon'/></g></defs>
        <use href='#icon' style='--c: red'/><use href='#icon' x='50'/><g style='--c: blue'><use href='#icon' x='100'/></g>");
    let pixels = convert(&file, "png", &[]).pixels();
    for (x, want) in [(25, RED), (75, GREEN), (125, BLUE)] {
        assert_pixel(&pixels, [x, 25], want, 0);
    }
}

#[test]
fn modern_colours_are_brought_to_srgb() {
    for (colour, want) in [
        ("oklch(60% 0.2 30)", [222, 62, 45, 255]),
        ("lab(50 40 -60)", [140, 94, 223, 255]),
        ("SlateGrey", [112, 128, 144, 255]),
        ("hwb(120 10% 20%)", [26, 204, 26, 255]),
        ("rgb(255 0 none / 50%)", [255, 0, 0, 128]),
        ("color(display-p3 0.794 0.238 0.201)", [220, 42, 40, 255]),
        ("color(display-p3 0 1 0)", [0, 255, 0, 255]),
        ("color-mix(in srgb, red 30%, blue)", [77, 0, 179, 255]),
        ("color-mix(in srgb, currentColor, transparent)", [0, 0, 255, 128]),
        ("rgb(from red b g r)", BLUE),
        ("hsl(from red calc(h + 240) s l / calc(alpha / 2))", [0, 0, 255, 128]),
    ] {
        assert_square("", &format!("color='blue' fill='{colour}'"), want);
    }
    let gradient = "<linearGradient id='g'><stop style='stop-color: oklab(0.628 0.225 0.126)'/></linearGradient>";
    let file = svg(&format!("{gradient}<rect width='99' height='99' fill='url(#g)'/>"));
    assert_pixel(&convert(&file, "png", &[]).pixels(), [50, 50], RED, 2);
}

#[test]
fn a_declaration_that_is_not_understood_leaves_the_one_before_it() {
    assert_square("", "style='fill: red; fill: future-colour(1 2 3)'", RED);
    assert_square("", "fill='red' style='fill: #12345'", RED);
    assert_square("rect { fill: red } .a { fill: 12px !important }", "", RED);
    assert_square("", "fill='no such colour'", GREEN);
    assert_square("", "style='opacity: .5; opacity: half'", [0, 128, 0, 128]);
    assert_square("", "style='stroke: red; stroke-width: 120; stroke-width: -1'", RED);
    assert_square("", "style='display: none; display: sideways'", [0; 4]);
}

#[test]
fn a_declaration_or_rule_that_cannot_be_read_costs_no_other() {
    assert_square("", "style='*zoom: 1;; nonsense; -x: f(g(\";\")); width: ; fill: /* blue */ RED'", RED);
    assert_square("@keyframes k { to { fill: blue } } 1 ! { fill: blue } .a { content: '}'; fill: red", "", RED);
    assert_square(&format!(".a {{ fill: red; fill: {}", "calc(".repeat(99_999)), "", RED);
    assert_square(&format!(".a {{ fill: red }} {}", "g {".repeat(99_999)), "", RED);
}

#[test]
fn the_cascade_goes_by_importance_layer_specificity_and_order() {
    assert_square("#group .a { fill: red } .a.b { fill: blue }", "fill='blue'", RED);
    assert_square(".b { fill: blue } .a { fill: red }", "", RED);
    assert_square("#group .a { fill: blue }", "style='fill: red'", RED);
    assert_square(".a { fill: blue !important } .a { fill: red !important }", "style='fill: blue'", RED);
    assert_square("rect { fill: red } @layer base { #group .a { fill: blue } }", "", RED);
    assert_square(".a { fill: inherit }", "fill='blue'", GREEN);
}

#[test]
fn selectors_and_conditions_hold_as_on_a_light_screen() {
    let holding = ["svg > g rect", "g + .a", "g ~ rect:last-child", ":nth-child(2n)", "rect:not(.c)", ":is(.c, .\\61)"];
    let failing = ["svg > rect", "rect:first-child", ".a:hover", ".a::before", "[class='a']", "rect:not(.a)"];
    for (selectors, want) in [(holding, RED), (failing, GREEN)] {
        for selector in selectors {
            assert_square(&format!("{selector} {{ fill: red }}"), "fill='green'", want);
        }
    }
    for (condition, want) in [
        ("@media (prefers-color-scheme: light)", RED),
        ("@media (prefers-color-scheme: dark)", GREEN),
        ("@media print", GREEN),
        ("@media screen and (min-width: 150px)", RED),
        ("@media (width > 200px)", GREEN),
        ("@supports (color: light-dark(#000, #fff))", RED),
        ("@supports not (fill: oklch(0 0 0))", GREEN),
        ("#group", RED),
    ] {
        assert_square(&format!("{condition} {{ .a {{ fill: red }} }}"), "", want);
    }
}

#[test]
fn css_moves_and_sizes_shapes() {
    let style = "--side: 1rem; width: calc(var(--side) * 2); x: 4px; transform: translate(10px, 20px) scale(2)";
    let pixels = convert(&svg(&format!("<rect width='5' height='10' style='{style}'/>")), "png", &[]).pixels();
    assert_eq!(bounds(&pixels, [0; 3]), Some([18, 20, 82, 40]));
    let skewed = svg("<rect width='50' height='50' transform='translate(10) skewX(var(--angle, 45))'/>");
    let pixels = convert(&skewed, "png", &[]).pixels();
    assert_pixel(&pixels, [90, 45], [0, 0, 0, 255], 0);
    assert_pixel(&pixels, [20, 45], [0; 4], 0);
}
