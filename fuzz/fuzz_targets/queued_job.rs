//! A message from the job stream: whatever it holds, it gets a safe id and a result that reads back.

#![no_main]

#[allow(dead_code, reason = "the module is private to the service, and only its readers are fuzzed")]
#[path = "../../service/src/queue/format.rs"]
mod format;

use format::{JobMessage, JobResult};
use glovebox::{Error, ErrorKind, Operation};

fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let message = JobMessage::parse(payload);
    assert!(format::is_id(&message.id));
    if let Ok(job) = &message.job {
        let _ = job.options.check(Operation::Convert);
    }
    let result = JobResult::failed(&message, 1, &usage("no")).encode(1 << 20).unwrap();
    assert_eq!(serde_json::from_slice::<JobResult>(&result).unwrap().id, message.id);
});
