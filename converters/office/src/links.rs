//! Tells what leads out of a document.

/// Whether an address is neither a place in the document nor a part of its package.
pub(crate) fn is_outside(address: &str) -> bool {
    let scheme = address.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| !scheme.contains(['/', '#']));
    address.starts_with(['/', '\\']) || scheme.is_some_and(|scheme| !["data", "vnd.sun.star.script"].contains(&scheme))
}

/// Whether the instruction of one of Word's fields opens or fetches something outside.
pub(crate) fn field_leads_outside(instruction: &str) -> bool {
    let mut words = instruction.split_whitespace();
    match words.next().unwrap_or_default().to_ascii_uppercase().as_str() {
        // The switch names a bookmark in the same document.
        "HYPERLINK" => words.next().is_some_and(|target| !target.starts_with('\\') && !target.starts_with("\"#")),
        "INCLUDEPICTURE" | "INCLUDETEXT" | "IMPORT" | "LINK" | "DDE" | "DDEAUTO" => true,
        _ => false,
    }
}
