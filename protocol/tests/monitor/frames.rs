//! What a worker may send: each message at the edges of what is allowed, and each way to be malformed.

use glovebox_protocol::frame::{MAX_BULK, MAX_MESSAGE};
use glovebox_protocol::message::{FromWorker, MAX_PATH, MAX_READ, Refusal, SystemCall};
use glovebox_protocol::{Failure, codec};

use crate::witness::{INPUT_LEN, MAX_OUTPUT};

#[derive(Debug)]
pub struct Frame {
    pub bytes: Vec<u8>,
    /// Its message and its bulk, unless it is malformed.
    pub content: Option<(FromWorker, Vec<u8>)>,
}

pub fn prefix(message: usize, bulk: usize) -> Vec<u8> {
    [message, bulk].map(|len| (len as u32).to_le_bytes()).concat()
}

pub fn framed(message: &FromWorker, bulk: &[u8]) -> Vec<u8> {
    let message = codec::encode(message).unwrap();
    [&prefix(message.len(), bulk.len())[..], &message, bulk].concat()
}

pub fn all() -> Vec<Frame> {
    let mut contents = Vec::new();
    let messages = [
        FromWorker::Ready,
        FromWorker::Unconfined("why".into()),
        FromWorker::Open("name".into()),
        FromWorker::Pull,
        FromWorker::Read { source: 0, offset: 0, len: 1 },
        FromWorker::Create("a".into()),
        FromWorker::Append { file: 0 },
        FromWorker::Append { file: 1 },
        FromWorker::Done,
        FromWorker::Failed(Failure::corrupt("why")),
        FromWorker::Panicked("why".into()),
        FromWorker::Refused(Refusal::Call(SystemCall { number: 2, arguments: [0; 4] })),
        FromWorker::Refused(Refusal::OutOfMemory),
        FromWorker::Refused(Refusal::Abort),
    ];
    for message in messages {
        contents.extend([(message.clone(), vec![]), (message, vec![9])]);
    }
    for len in [MAX_PATH, MAX_PATH + 1] {
        contents.push((FromWorker::Refused(Refusal::Abort), vec![b'a'; len]));
    }
    for name in ["b", "a/b", "b/c/d", "", "/a", "../a", "a/", "a\n"] {
        contents.push((FromWorker::Create(name.into()), vec![]));
    }
    for (file, len) in [(0, MAX_OUTPUT), (0, MAX_OUTPUT + 1), (u32::MAX, 0)] {
        contents.push((FromWorker::Append { file }, vec![7; len as usize]));
    }
    for note in [0, 1, 2, u32::MAX] {
        for len in [0, 1, MAX_OUTPUT, MAX_OUTPUT + 1] {
            contents.push((FromWorker::Piece { note }, vec![7; len as usize]));
        }
    }
    for source in [0, 1, 2, u32::MAX] {
        for offset in [0, 4, INPUT_LEN - 1, INPUT_LEN, u64::MAX] {
            for len in [0, MAX_READ, MAX_READ + 1, u32::MAX] {
                contents.push((FromWorker::Read { source, offset, len }, vec![]));
            }
        }
    }
    let sound =
        contents.into_iter().map(|content| Frame { bytes: framed(&content.0, &content.1), content: Some(content) });

    let raw = |message: &[u8]| [&prefix(message.len(), 0), message].concat();
    let pull = codec::encode(&FromWorker::Pull).unwrap();
    let open = codec::encode(&FromWorker::Open(String::new())).unwrap();
    let malformed = [
        prefix(MAX_MESSAGE + 1, 0),
        prefix(1, MAX_BULK + 1),
        prefix(u32::MAX as usize, u32::MAX as usize),
        raw(&[]),
        raw(&[200]),
        raw(&[pull[0], 0]),
        raw(&[open[0], 5, b'a']),
        raw(&[open[0], 1, 0xff]),
    ];
    sound.chain(malformed.map(|bytes| Frame { bytes, content: None })).collect()
}
