//! Makes a stranger's text safe to show.

/// Spells out, as `\n` or `\u{1b}`, each character that could steer a terminal, split a log line
/// or reorder the text around it. Escaping twice changes nothing more.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Whether [`escape`] spells `c` out.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The longest start of `text` that fits in `max_bytes`.
pub fn clip(text: &str, max_bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(max_bytes)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_direction_marks_become_text() {
        let escaped = escape("é\x1b[2J\n\u{9b}\u{202e}語");
        assert_eq!(escaped, r"é\u{1b}[2J\n\u{9b}\u{202e}語");
        assert_eq!(escape(&escaped), escaped);
    }

    #[test]
    fn clip_keeps_whole_characters() {
        assert_eq!(clip("aé", 2), "a");
        assert_eq!(clip("aé", 9), "aé");
    }
}
