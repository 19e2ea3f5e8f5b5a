//! The real broker, facing a real worker that writes the fuzzer's bytes on its channel.

#![no_main]

use std::collections::HashMap;
use std::path::{Component, Path};
use std::sync::LazyLock;
use std::time::Duration;

use glovebox::ErrorKind;
use glovebox::sandbox::{Broker, Budget, Config, Failure, Input, Job, Task};
use glovebox_fuzz::{Shapes, assert_inert};

struct Parrot;

impl Task for Parrot {
    type Request = Vec<u8>;
    type Reply = Shapes;

    #[allow(unsafe_code)]
    fn run(bytes: Vec<u8>, _: &Job) -> Result<Shapes, Failure> {
        // SAFETY: the pointer and length are a vector's. Descriptor 3 is the channel.
        unsafe {
            libc::write(3, bytes.as_ptr().cast(), bytes.len());
            libc::_exit(0)
        }
    }
}

glovebox::worker_program!(Parrot);

static BROKER: LazyLock<Broker> = LazyLock::new(|| {
    let mut budget = Budget::default();
    (budget.max_messages, budget.max_output, budget.timeout) = (20, 500, Duration::from_secs(20));
    Broker::with_config(Config::default().budget(budget).warm(0)).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (resources, mut output) = (HashMap::from([("font", Input::from(vec![1; 40]))]), Vec::new());
    let result = BROKER.call::<Parrot>(bytes.to_vec(), vec![2; 40]).grant(&resources).output(&mut output).run();
    assert!(output.len() <= 500);
    for file in result.iter().flat_map(|finished| &finished.files) {
        assert_inert(file.name());
        assert!(Path::new(file.name()).components().all(|part| matches!(part, Component::Normal(_))));
    }
    if let Err(error) = result {
        assert_inert(error.message());
        // A worker must not be able to pass its failure off as the host's.
        assert!(![ErrorKind::Sandbox, ErrorKind::Io, ErrorKind::Busy].contains(&error.kind()), "{error}");
    }
});
