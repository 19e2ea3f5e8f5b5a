//! Signs URLs as imgproxy's clients do.

pub const KEYS: [&str; 4] = ["--url-key", "6b6579", "--url-salt", "73616C74"];

/// The whole path for `/OPTIONS/SOURCE`, signed with the key in [`KEYS`].
pub fn signed(path: &str) -> String {
    signed_with(b"key", path)
}

pub fn signed_with(key: &[u8], path: &str) -> String {
    let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, key);
    let signature = ring::hmac::sign(&key, format!("salt{path}").as_bytes());
    format!("/i/{}{path}", data_encoding::BASE64URL_NOPAD.encode(signature.as_ref()))
}
