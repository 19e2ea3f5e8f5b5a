//! The check of a file's name, held to the standard library's reading of a path.

use std::path::{Component, Path};

use glovebox_protocol::files::MAX_NAME;
use glovebox_protocol::message::FromWorker;
use glovebox_protocol::monitor::Action;

use crate::frames::framed;
use crate::{feed, listening};

fn is_taken(name: &str) -> bool {
    let action = feed(&mut listening(), &framed(&FromWorker::Create(name.into()), &[]), usize::MAX);
    matches!(action, Action::Create(created) if created.as_str() == name)
}

#[test]
fn every_short_name_is_taken_only_if_it_is_a_plain_relative_path() {
    let mut names = vec![String::new()];
    for _ in 0..=5 {
        for name in &names {
            let parts = Path::new(name).components().map(|part| match part {
                Component::Normal(part) => part.to_str(),
                _ => None,
            });
            let is_plain = parts.collect::<Option<Vec<_>>>().is_some_and(|parts| parts.join("/") == *name);
            assert_eq!(is_taken(name), is_plain && !name.is_empty() && !name.contains(['\\', '\0']), "{name:?}");
        }
        names = names.iter().flat_map(|name| ['a', '.', '/', '\\', '\0'].map(|c| format!("{name}{c}"))).collect();
    }
}

#[test]
fn names_are_taken_up_to_their_caps_and_no_further() {
    assert!(is_taken(&"a".repeat(255)) && !is_taken(&"a".repeat(256)));
    assert!(is_taken(&["a"; 64].join("/")) && !is_taken(&["a"; 65].join("/")));
    let long = vec!["a".repeat(200); 6].join("/");
    assert!(is_taken(&long[..MAX_NAME]) && !is_taken(&long[..=MAX_NAME]));
    assert!(is_taken("写真/é .txt") && !is_taken("photo\u{202e}gpj.exe"));
}
