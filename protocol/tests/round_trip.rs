//! Whatever one side encodes, the other decodes to the same value; and no part of it decodes.

use std::collections::BTreeMap;

use glovebox_protocol::codec::Codec;
use glovebox_protocol::frame::{self, Lengths};
use glovebox_protocol::message::{FromWorker, Refusal, SystemCall, ToWorker};
use glovebox_protocol::{Failure, Limit, codec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const CODECS: [Codec; 2] = [Codec::Bincode, Codec::SelfDescribing];

/// Each shape that serde has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Value {
    Unit,
    Scalars(bool, char, i128, u16, String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
    Fields { inner: Option<Box<Value>>, pair: (u64, [i8; 2]) },
}

fn value() -> impl Strategy<Value = Value> {
    let scalars = any::<(bool, char, i128, u16, String)>().prop_map(|(a, b, c, d, e)| Value::Scalars(a, b, c, d, e));
    prop_oneof![Just(Value::Unit), scalars].prop_recursive(6, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::btree_map(any::<String>(), inner.clone(), 0..4).prop_map(Value::Map),
            (prop::option::of(inner), any::<(u64, [i8; 2])>())
                .prop_map(|(inner, pair)| Value::Fields { inner: inner.map(Box::new), pair }),
        ]
    })
}

fn from_worker() -> impl Strategy<Value = FromWorker> {
    prop_oneof![
        any::<(u32, u64, u32)>().prop_map(|(source, offset, len)| FromWorker::Read { source, offset, len }),
        any::<String>().prop_map(FromWorker::Open),
        any::<u32>().prop_map(|note| FromWorker::Piece { note }),
        ".{0,3000}".prop_map(|text| FromWorker::Failed(Failure::over(Limit::Pixels, text))),
        any::<(i32, [i32; 4])>()
            .prop_map(|(number, arguments)| FromWorker::Refused(Refusal::Call(SystemCall { number, arguments }))),
        any::<String>().prop_map(FromWorker::Create),
    ]
}

fn to_worker() -> impl Strategy<Value = ToWorker> {
    prop_oneof![
        any::<u64>().prop_map(|input_len| ToWorker::Start { input_len }),
        any::<Option<(u32, u64)>>().prop_map(ToWorker::Opened),
        any::<u32>().prop_map(|note| ToWorker::Piece { note }),
    ]
}

fn unframed<M: Serialize + DeserializeOwned>(message: &M, bulk: usize) -> (M, usize) {
    let head = frame::head(message, bulk).unwrap();
    let (prefix, rest) = head.split_first_chunk().unwrap();
    let lengths = Lengths::parse(*prefix).unwrap();
    assert_eq!(lengths.message, rest.len());
    (codec::decode(rest).unwrap(), lengths.bulk)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn values_survive_whole_and_only_whole(value in value(), cut: prop::sample::Index) {
        for codec in CODECS {
            let bytes = codec.encode(&value).unwrap();
            prop_assert!(codec.decode::<Value>(&bytes[..cut.index(bytes.len())]).is_err());
            prop_assert!(codec.decode::<Value>(&[&bytes[..], &[0]].concat()).is_err());
            prop_assert_eq!(codec.decode(&bytes), Ok(value.clone()));
        }
    }

    #[test]
    fn messages_survive_framing(up in from_worker(), down in to_worker(), bulk in 0..=frame::MAX_BULK) {
        prop_assert_eq!(unframed(&up, bulk), (up, bulk));
        prop_assert_eq!(unframed(&down, bulk), (down, bulk));
    }
}

#[test]
fn largest_reply_fits_the_meter() {
    for (codec, overhead) in CODECS.into_iter().zip([5, 6]) {
        let reply = vec![200_u8; frame::MAX_BULK - overhead];
        let bytes = codec.encode(&reply).unwrap();
        assert_eq!(bytes.len(), frame::MAX_BULK);
        assert!(codec.decode(&bytes) == Ok(reply));
    }
    assert!(frame::head(&FromWorker::Done, frame::MAX_BULK + 1).is_err());
}
