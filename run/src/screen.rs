//! Makes a program's output plain text, so that it cannot steer a terminal.

use std::mem;

use glovebox_protocol::steers;

/// One stream's way to a terminal.
#[derive(Debug, Default)]
pub struct Screen {
    /// The start of a character whose end has not come yet.
    partial: Vec<u8>,
}

impl Screen {
    /// No bytes mean the end.
    pub fn show(&mut self, bytes: &[u8]) -> String {
        let all = [&mem::take(&mut self.partial), bytes].concat();
        let mut text = String::new();
        let mut chunks = all.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            for c in chunk.valid().chars() {
                if steers(c) && !matches!(c, '\n' | '\r' | '\t') {
                    text.extend(c.escape_default());
                } else {
                    text.push(c);
                }
            }
            if chunks.peek().is_none() && !bytes.is_empty() {
                self.partial = chunk.invalid().to_vec();
            } else if !chunk.invalid().is_empty() {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screen_gets_the_same_plain_text_however_it_is_cut() {
        let bytes = ["é語\r\n\x1b[2J\u{9b}".as_bytes(), b"\xff!\xe8"].concat();
        for size in 1..=bytes.len() {
            let mut screen = Screen::default();
            let shown: String = bytes.chunks(size).chain([&[][..]]).map(|piece| screen.show(piece)).collect();
            assert_eq!(shown, "é語\r\n\\u{1b}[2J\\u{9b}\u{fffd}!\u{fffd}");
        }
    }
}
