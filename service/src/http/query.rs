//! Reads a request's options, from its query string and its form fields.

use axum::http::HeaderMap;
use glovebox::units::parse_switch;
use glovebox::{Limits, Operation, Options, Result, SettingKind};

use super::headers::PASSWORD;
use super::package::Package;
use crate::terms::usage;

pub(super) struct Query {
    operation: Operation,
    seen: Vec<String>,
    pub options: Options,
    pub package: Option<Package>,
    pub json: bool,
    pub words: bool,
}

impl Query {
    pub fn parse(operation: Operation, query: &str, headers: &HeaderMap) -> Result<Self> {
        let options = Options::default();
        let mut parsed = Self { operation, seen: Vec::new(), options, package: None, json: false, words: true };
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            parsed.set(&name, &value)?;
        }
        if let Some(password) = headers.get(PASSWORD) {
            // Browsers and most HTTP libraries send a header in Latin-1.
            let latin1 = |_| password.as_bytes().iter().copied().map(char::from).collect();
            parsed.set_password(String::from_utf8(password.as_bytes().to_vec()).unwrap_or_else(latin1));
        }
        Ok(parsed)
    }

    pub fn set_password(&mut self, password: String) {
        self.options = std::mem::take(&mut self.options).password(password);
    }

    pub fn set(&mut self, given: &str, value: &str) -> Result<()> {
        let name = given.replace('_', "-");
        let operation = self.operation;
        let setting = Options::settings().chain(Limits::settings()).find(|setting| setting.name == name);
        if setting.is_some_and(|setting| !setting.applies_to(operation)) {
            return Err(usage(format_args!("`{name}` is not an option of {operation}")));
        }
        match (name.as_str(), operation) {
            ("password", _) => {
                return Err(usage("`password` never goes in a URL: use the Glovebox-Password header or a form field"));
            }
            ("package", Operation::Convert | Operation::Sanitize) => self.package = Some(value.parse()?),
            ("json", Operation::Text) => self.json = switch(&name, value)?,
            ("words", Operation::Text) => self.words = switch(&name, value)?,
            _ => self.options.set(given, value)?,
        }
        if setting.is_none_or(|setting| setting.kind != SettingKind::List) {
            if self.seen.contains(&name) {
                return Err(usage(format_args!("`{name}` is given twice")));
            }
            self.seen.push(name);
        }
        Ok(())
    }
}

fn switch(name: &str, value: &str) -> Result<bool> {
    parse_switch(value).map_err(|why| usage(format_args!("invalid value for `{name}`: {}", why.message())))
}
