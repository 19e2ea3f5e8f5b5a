//! How the elements of HTML look before any sheet: a browser's defaults, and the old attributes for looks.

use resvg::usvg::roxmltree::Node;

/// As declarations.
pub(super) fn of(element: Node) -> String {
    let tag = element.tag_name().name();
    let mut css = format!("{};", by_tag(tag));
    let is_list = |node: &Node| matches!(node.tag_name().name(), "ul" | "ol");
    match element.ancestors().filter(is_list).count() {
        2 if tag == "ul" => css += "margin: 0; list-style: circle;",
        3.. if tag == "ul" => css += "margin: 0; list-style: square;",
        2.. if tag == "ol" => css += "margin: 0;",
        _ => {}
    }
    if matches!(tag, "td" | "th") {
        let table = element.ancestors().find(|node| node.tag_name().name() == "table");
        let of_table = |name| table.and_then(|table| table.attribute(name));
        css += &format!("padding: {};", pixels(of_table("cellpadding").unwrap_or("1")));
        if of_table("border").is_some_and(|width| width != "0") {
            css += "border: 1px solid;";
        }
    }
    for attribute in element.attributes() {
        css.extend(by_attribute(tag, attribute.name(), attribute.value()).map(|declaration| declaration + ";"));
    }
    css
}

fn by_tag(tag: &str) -> &'static str {
    match tag {
        "head" | "style" | "script" | "title" | "meta" | "link" | "template" | "colgroup" | "col" => "display: none",
        "html" | "div" | "section" | "article" | "header" | "footer" | "main" | "nav" | "aside" | "form" | "dt"
        | "figcaption" => "display: block",
        "body" => "display: block; margin: 8px",
        "p" | "dl" => "display: block; margin: 1em 0",
        "dd" => "display: block; margin-left: 40px",
        "blockquote" | "figure" => "display: block; margin: 1em 40px",
        "center" => "display: block; text-align: center",
        "pre" => "display: block; margin: 1em 0; white-space: pre; font-family: monospace",
        "hr" => "display: block; margin: .5em auto; border: 1px solid #eee; border-top-color: #9a9a9a",
        "h1" => "display: block; font-weight: bold; font-size: 2em; margin: .67em 0",
        "h2" => "display: block; font-weight: bold; font-size: 1.5em; margin: .83em 0",
        "h3" => "display: block; font-weight: bold; font-size: 1.17em; margin: 1em 0",
        "h4" => "display: block; font-weight: bold; margin: 1.33em 0",
        "h5" => "display: block; font-weight: bold; font-size: .83em; margin: 1.67em 0",
        "h6" => "display: block; font-weight: bold; font-size: .67em; margin: 2.33em 0",
        "ul" => "display: block; margin: 1em 0; padding-left: 40px; list-style: disc",
        "ol" => "display: block; margin: 1em 0; padding-left: 40px; list-style: decimal",
        "li" => "display: list-item",
        "table" => "display: table; box-sizing: border-box; border-spacing: 2px; border-collapse: separate",
        "caption" => "display: table-caption; text-align: center",
        "thead" | "tbody" | "tfoot" => "display: table-row-group; vertical-align: middle",
        "tr" => "display: table-row; vertical-align: middle",
        "td" => "display: table-cell; vertical-align: inherit",
        "th" => "display: table-cell; vertical-align: inherit; font-weight: bold; text-align: center",
        "b" | "strong" => "font-weight: bolder",
        "i" | "em" | "cite" | "var" | "dfn" => "font-style: italic",
        "u" | "ins" => "text-decoration: underline",
        "s" | "strike" | "del" => "text-decoration: line-through",
        "code" | "tt" | "kbd" | "samp" => "font-family: monospace",
        "sub" => "vertical-align: sub; font-size: smaller",
        "sup" => "vertical-align: super; font-size: smaller",
        "small" => "font-size: smaller",
        "big" => "font-size: larger",
        "mark" => "background-color: yellow; color: black",
        "nobr" => "white-space: nowrap",
        _ => "",
    }
}

fn by_attribute(tag: &str, name: &str, value: &str) -> Option<String> {
    Some(match (tag, name) {
        (_, "hidden") => "display: none".into(),

        (_, "dir") => format!("direction: {value}"),
        ("font", "color") => format!("color: {value}"),
        ("font", "face") => format!("font-family: {value}"),
        ("font", "size") => format!("font-size: {}", font_size(value)?),
        ("table", "align") if value == "center" => "margin: 0 auto".into(),
        ("table" | "img", "align") => return None,
        (_, "align") => format!("text-align: {value}"),
        (_, "valign") => format!("vertical-align: {value}"),
        (_, "bgcolor") => format!("background-color: {value}"),
        ("table", "border") => format!("border: {} solid", pixels(value)),
        ("table", "cellspacing") => format!("border-spacing: {}", pixels(value)),
        ("hr", "size") if value == "1" => "border-width: 1px 0 0".into(),
        ("table" | "tr" | "td" | "th" | "img" | "hr", "width" | "height") => format!("{name}: {}", pixels(value)),
        _ => return None,
    })
}

fn pixels(value: &str) -> String {
    if value.parse::<f32>().is_ok() { format!("{value}px") } else { value.to_owned() }
}

/// The sizes 1 to 7 of `<font>`. One with a sign counts from 3.
fn font_size(value: &str) -> Option<&'static str> {
    let size = i32::from(value.parse::<i8>().ok()?) + if value.starts_with(['+', '-']) { 3 } else { 0 };
    Some(["x-small", "small", "medium", "large", "x-large", "xx-large", "xxx-large"][size.clamp(1, 7) as usize - 1])
}
