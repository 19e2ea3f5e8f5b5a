//! A URL's signature: HMAC-SHA256 of the salt and of the path that follows the signature.

use data_encoding::BASE64URL_NOPAD;
use percent_encoding::percent_decode_str;
use ring::hmac;

use crate::http::UrlKey;

/// The path that `signed`, which is `SIGNATURE/PATH`, has a signature for. Nothing else of it is to be read.
pub(super) fn verify(signed: &str, keys: &[UrlKey]) -> Option<String> {
    let (signature, path) = signed.split_at(signed.find('/')?);
    let signature = BASE64URL_NOPAD.decode(signature.as_bytes()).ok()?;
    let is_signed = |path: &String| {
        keys.iter().any(|UrlKey { key, salt }| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, key);
            hmac::verify(&key, &[salt, path.as_bytes()].concat(), &signature).is_ok()
        })
    };
    // Some clients sign a name with its spaces and accents, which the browser then escapes.
    let unescaped = percent_decode_str(path).decode_utf8_lossy().into_owned();
    [path.to_owned(), unescaped].into_iter().find(is_signed)
}
