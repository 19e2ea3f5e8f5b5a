//! Frames, the codec and the state table, as pure functions.

#![no_main]

use glovebox_fuzz::{Shapes, assert_inert};
use glovebox_protocol::codec::Codec;
use glovebox_protocol::frame::{self, Lengths};
use glovebox_protocol::message::{FromWorker, State};
use glovebox_protocol::{Error, codec};

fn follow(mut bytes: &[u8]) -> Option<Error> {
    let mut state = State::Working;
    loop {
        let lengths = Lengths::parse(*bytes.split_off(..frame::PREFIX)?.first_chunk()?).ok()?;
        let message: FromWorker = match codec::decode(bytes.split_off(..lengths.message)?) {
            Ok(message) => message,
            Err(error) => return Some(error),
        };
        let next = state.after(&message, lengths.bulk).ok()?;
        assert!(state == State::Working && next != State::Confining);
        state = next;
        let bulk = bytes.split_off(..lengths.bulk)?;
        for codec in [Codec::Bincode, Codec::SelfDescribing] {
            if let Ok(reply) = codec.decode::<Shapes>(bulk) {
                assert_eq!(codec.decode(&codec.encode(&reply).unwrap()), Ok(reply));
            }
        }
        if let Err(error) = Codec::SelfDescribing.decode::<serde_json::Value>(bulk) {
            assert_inert(error.message());
        }
        if let FromWorker::Failed(failure) = message {
            return Some(failure.into());
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    follow(bytes).inspect(|error| assert_inert(error.message()));
});
