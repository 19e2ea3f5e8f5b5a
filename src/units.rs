//! Sizes, counts, times and switches as people write them: `64MiB`, `50M`, `500ms`.

use std::time::Duration;

use crate::{Error, ErrorKind, Result};

/// Reads a number of bytes, bare or with a unit: `KiB`, `MiB`, `GiB`, `TiB` (also `K`, `M`, `G`,
/// `T`) in powers of 1024, or `kB`, `MB`, `GB`, `TB` in powers of 1000.
///
/// ```
/// assert_eq!(glovebox::units::parse_bytes("1.5 KiB")?, 1536);
/// # Ok::<(), glovebox::Error>(())
/// ```
pub fn parse_bytes(text: &str) -> Result<u64> {
    scaled(text, "a size such as 500000, 200kB or 64MiB", |unit| match unit {
        "" | "b" => Some(1),
        "k" | "ki" | "kib" => Some(1 << 10),
        "m" | "mi" | "mib" => Some(1 << 20),
        "g" | "gi" | "gib" => Some(1 << 30),
        "t" | "ti" | "tib" => Some(1 << 40),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        _ => None,
    })
}

/// Reads `true` or `false`, or their usual other spellings. A name with no value is true.
pub fn parse_switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "" | "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(Error::new(ErrorKind::Usage, "expected true or false")),
    }
}

/// Reads a time: bare seconds, or with `ms`, `s`, `m` or `h`.
///
/// ```
/// assert_eq!(glovebox::units::parse_duration("0.25")?.as_millis(), 250);
/// # Ok::<(), glovebox::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<Duration> {
    let nanos = scaled(text, "a time such as 30, 500ms or 2m", |unit| match unit {
        "ms" => Some(1_000_000),
        "" | "s" | "sec" => Some(1_000_000_000),
        "m" | "min" => Some(60_000_000_000),
        "h" => Some(3_600_000_000_000),
        _ => None,
    });
    nanos.map(Duration::from_nanos)
}

/// Reads a count, bare or in thousands, millions or billions.
pub(crate) fn parse_count(text: &str) -> Result<u64> {
    scaled(text, "a count such as 10000 or 50M", |unit| match unit {
        "" => Some(1),
        "k" => Some(1_000),
        "m" | "mp" => Some(1_000_000),
        "g" | "gp" => Some(1_000_000_000),
        _ => None,
    })
}

fn scaled(text: &str, expected: &str, scale_of: impl Fn(&str) -> Option<u64>) -> Result<u64> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let (number, unit) = plain.split_at(plain.find(|c: char| c.is_alphabetic()).unwrap_or(plain.len()));
    let number = number.trim_end();
    let value = scale_of(unit).and_then(|scale| match number.parse::<u64>() {
        Ok(whole) => whole.checked_mul(scale),
        Err(_) => {
            let value = (number.parse::<f64>().ok()? * scale as f64).round();
            (value >= 0.0 && value < u64::MAX as f64).then_some(value as u64)
        }
    });
    value.ok_or_else(|| Error::new(ErrorKind::Usage, format_args!("expected {expected}")))
}

/// A size in the largest unit that holds it exactly.
pub(crate) fn show_bytes(bytes: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| bytes.is_multiple_of(*scale)).unwrap_or((1, "bytes"));
    format!("{} {unit}", bytes / scale)
}
