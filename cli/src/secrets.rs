//! The service's tokens and keys, from flags and files.

use std::path::{Path, PathBuf};

use glovebox::{Error, Result};
use glovebox_service::http::{Secrets, UrlKey};

use crate::usage;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SecretFlags {
    /// A bearer token that clients must send. Other users can see a flag: prefer the variable or a file
    #[arg(long, value_name = "TOKEN", value_delimiter = ',', allow_hyphen_values = true)]
    token: Vec<String>,
    /// A file of bearer tokens, one a line. SIGHUP reads it again
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A key that signs the URLs of pictures in the store, as imgproxy's clients do
    #[arg(long, value_name = "HEX", value_delimiter = ',', help_heading = "Signed URLs")]
    url_key: Vec<String>,
    /// The salt of each such key
    #[arg(long, value_name = "HEX", value_delimiter = ',', help_heading = "Signed URLs")]
    url_salt: Vec<String>,
    /// A file with a key and its salt on each line. SIGHUP reads it again
    #[arg(long, value_name = "FILE", help_heading = "Signed URLs")]
    url_key_file: Option<PathBuf>,
}

impl SecretFlags {
    pub fn read(&self) -> Result<Secrets> {
        let mut secrets = Secrets::default();
        secrets.tokens = self.token.iter().map(|token| token.trim().to_owned()).collect();
        secrets.tokens.extend(words(self.token_file.as_deref(), "token")?);
        // An unset variable in a script must not switch authentication off.
        if secrets.tokens.iter().any(String::is_empty) {
            return Err(usage("a token is empty: check --token and GLOVEBOX_TOKEN"));
        }

        let in_file = words(self.url_key_file.as_deref(), "key")?;
        let (pairs, odd) = in_file.as_chunks::<2>();
        if self.url_key.len() != self.url_salt.len() || !odd.is_empty() {
            return Err(usage("each key for URLs needs one salt: check --url-key, --url-salt and --url-key-file"));
        }
        for (key, salt) in self.url_key.iter().zip(&self.url_salt).chain(pairs.iter().map(|[key, salt]| (key, salt))) {
            secrets.url_keys.push(UrlKey { key: from_hex(key)?, salt: from_hex(salt)? });
        }
        Ok(secrets)
    }
}

fn words(file: Option<&Path>, what: &str) -> Result<Vec<String>> {
    let Some(path) = file else { return Ok(Vec::new()) };
    let text = std::fs::read_to_string(path).map_err(|why| Error::io(format_args!("read {}", path.display()), why))?;
    if text.trim().is_empty() {
        return Err(usage(format_args!("{} holds no {what}", path.display())));
    }
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

/// The error does not quote the text, which is a secret.
fn from_hex(text: &str) -> Result<Vec<u8>> {
    let bytes =
        data_encoding::HEXLOWER_PERMISSIVE.decode(text.trim().as_bytes()).ok().filter(|bytes| !bytes.is_empty());
    bytes.ok_or_else(|| {
        usage("a key or a salt for URLs is empty or not in hex: check --url-key, --url-salt and --url-key-file")
    })
}
