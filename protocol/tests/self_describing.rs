//! The encoding of users' values: it carries any serde type exactly, and holds hostile bytes to the meter.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::IpAddr;

use glovebox_protocol::codec::Codec::SelfDescribing;
use glovebox_protocol::{ErrorKind, frame};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[track_caller]
fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(SelfDescribing.decode(&SelfDescribing.encode(&value).unwrap()), Ok(value));
}

#[track_caller]
fn refused_as<T: DeserializeOwned>(bytes: &[u8], wording: &str) {
    let error = SelfDescribing.decode::<T>(bytes).map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::Violation && error.message().contains(wording), "{error}");
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Octet(u8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Leaf,
    Newtype(Box<Tree>),
    Tuple(Box<Tree>, u8),
    Struct { inner: Option<Box<Tree>> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal {
    Unit,
    Fields { address: IpAddr, tree: Tree, bytes: Vec<Octet>, letter: char },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Unit,
    Pair(i8, f32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(i64),
    Text(String),
    Tagged(Internal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flattened {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(flatten)]
    adjacent: Adjacent,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[test]
fn types_that_need_field_names_survive() {
    let tree = Tree::Tuple(Box::new(Tree::Struct { inner: Some(Box::new(Tree::Newtype(Box::new(Tree::Leaf)))) }), 1);
    let fields =
        Internal::Fields { address: [10, 0, 0, 1].into(), tree, bytes: vec![Octet(0), Octet(255)], letter: '語' };
    survives([Internal::Unit, fields.clone()]);
    survives([Adjacent::Unit, Adjacent::Pair(-1, 0.1)]);
    survives([Untagged::Number(-5), Untagged::Text("5".into()), Untagged::Tagged(fields)]);
    for title in [None, Some("x".to_owned())] {
        survives(Flattened { title, adjacent: Adjacent::Pair(1, 2.0), rest: [("k".into(), json!([null]))].into() });
    }
    survives(json!({ "a": [1, -2, 0.5, u64::MAX, null, true, "é", [], {}], "b": { "c": null } }));
    survives(Value::Null);
}

#[test]
fn nothing_that_bincode_tells_apart_is_confused() {
    survives([None, Some(None), Some(Some(()))]);
    survives([None, Some(Value::Null)]);
    survives(((), Marker, Some(Marker), vec![(); 3], [0_u8; 0]));
    survives(());
    survives((u128::MAX, i128::MIN, 1_u128, f32::MIN_POSITIVE, f64::INFINITY));
    survives(BTreeMap::from([((1_u8, 2_u8), vec![Octet(3)]), ((0, 0), vec![])]));
    survives((vec![vec![0_u8; 2]; 2], (0_u8, 0_u16), (0_u8, false), vec![Some(0_u8)]));
    survives(std::ffi::CString::from(c"bytes"));
}

#[test]
fn number_is_never_read_as_another() {
    assert_eq!(SelfDescribing.decode::<i64>(&SelfDescribing.encode(&5_u64).unwrap()), Ok(5));
    refused_as::<u8>(&SelfDescribing.encode(&256).unwrap(), "expected u8");
    refused_as::<(u8, u8)>(&SelfDescribing.encode(&[1_u8; 3]).unwrap(), "longer than its type");
}

/// An honest sender must never pass for a liar.
#[test]
fn sender_refuses_the_depth_that_the_meter_would() {
    fn deepest<T: Serialize + DeserializeOwned + PartialEq + Debug + Clone>(mut value: T, wrap: fn(T) -> T) -> usize {
        let mut wraps = 0;
        loop {
            value = wrap(value);
            match SelfDescribing.encode(&value) {
                Ok(_) => survives(value.clone()),
                Err(error) => break assert_eq!(error.kind(), ErrorKind::Limit),
            }
            wraps += 1;
        }
        wraps
    }
    assert_eq!(deepest(json!(1), |value| json!([value])), 63);
    assert_eq!(deepest(json!(1), |value| json!({ "a": value })), 63);
    assert_eq!(deepest(Tree::Leaf, |tree| Tree::Newtype(Box::new(tree))), 63);
    assert_eq!(deepest(Tree::Leaf, |tree| Tree::Tuple(Box::new(tree), 0)), 31);
    assert_eq!(deepest(Tree::Leaf, |tree| Tree::Struct { inner: Some(Box::new(tree)) }), 21);
}

#[test]
fn hostile_bytes_meet_the_meter() {
    let [list, none, end] = SelfDescribing.encode(&[None::<()>]).unwrap()[..] else { panic!() };
    let [map, _] = SelfDescribing.encode(&json!({})).unwrap()[..] else { panic!() };
    let [some, _] = SelfDescribing.encode(&Some(())).unwrap()[..] else { panic!() };
    for opening in [list, map, some] {
        refused_as::<IgnoredAny>(&vec![opening; 1 << 20], "nested too deeply");
        refused_as::<Untagged>(&vec![opening; 1 << 20], "nested too deeply");
    }
    refused_as::<Value>(&vec![list; 1 << 20], "nested too deeply");
    refused_as::<Tree>(&vec![map; 1 << 20], "has no name");
    let nones = |count| [&[list][..], &vec![none; count], &[end]].concat();
    refused_as::<Vec<Option<[[u64; 32]; 32]>>>(&nones(1 << 20), "too much memory");
    refused_as::<Value>(&nones(frame::MAX_BULK - 2), "too much memory");
    let text = SelfDescribing.encode("").unwrap()[0];
    refused_as::<String>(&[text, 253, 255, 255, 255, 255, 255, 255, 255, 255], "End");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 5000, ..Config::default() })]

    #[test]
    fn any_row_of_tokens_is_refused_or_survives(bytes in prop::collection::vec(0..16_u8, 0..8)) {
        if let Ok(value) = SelfDescribing.decode::<Value>(&bytes) {
            survives(value);
        }
    }
}
