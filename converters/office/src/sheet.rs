//! The text of one sheet of a workbook: its name, its header, its rows, and what else is written on it.

use office_oxide::xlsx::worksheet::SheetHeaderFooter;

/// What office_oxide leaves in a header for the parts that only printing fills in.
const PLACEHOLDERS: [&str; 7] = ["&[Page]", "&[Pages]", "&[Date]", "&[Time]", "&[File]", "&[Path]", "&[Picture]"];

pub(crate) fn text(
    name: &str,
    margins: &SheetHeaderFooter,
    rows: String,
    notes: impl Iterator<Item = String>,
) -> String {
    let filled = |text: String| PLACEHOLDERS.iter().fold(text, |text, placeholder| text.replace(placeholder, ""));
    let margins = margins.active(name).map(|text| text.map(filled).unwrap_or_default());
    let (headers, footers) = margins.split_at(3);
    let mut lines = vec![name.to_owned(), headers.join("\n"), rows];
    lines.extend(notes);
    lines.push(footers.join("\n"));
    lines.join("\n")
}
