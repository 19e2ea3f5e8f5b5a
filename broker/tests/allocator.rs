//! A worker program with its own global allocator.

use glovebox::sandbox::{Broker, Input};
use glovebox_protocol::{ErrorKind, Failure, Limit};
use glovebox_worker::{Job, Pledge, Task};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

glovebox_worker::worker_program!(Fill<false>, Fill<true>);

/// Allocates as many bytes as it is asked to.
struct Fill<const WIDER: bool>;

impl<const WIDER: bool> Task for Fill<WIDER> {
    type Request = usize;
    type Reply = usize;
    const PLEDGE: Pledge = if WIDER { Pledge::MEMORY.and(Pledge::CLOCK) } else { Pledge::STDIO };

    fn run(len: usize, _: &Job) -> Result<usize, Failure> {
        let small: Vec<String> = (0..10_000).map(|n| n.to_string()).collect();
        Ok(std::hint::black_box((small, vec![1_u8; len])).1.len())
    }
}

#[test]
fn task_without_the_memory_promise_is_refused_at_start_up() {
    let error = Broker::new().unwrap().prepare(&[Fill::<false>::name()]).unwrap_err();
    assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("Pledge::MEMORY"), "{error}");
}

#[test]
fn task_with_the_memory_promise_works_within_its_limit() {
    let broker = Broker::new().unwrap();
    assert_eq!(broker.run::<Fill<true>>(50 << 20, Input::empty()).unwrap().reply, 50 << 20);
    // mimalloc maps one more table for each 512 MiB of its arena that is used.
    assert_eq!(broker.run::<Fill<true>>(600 << 20, Input::empty()).unwrap().reply, 600 << 20);
    assert_eq!(broker.run::<Fill<true>>(1100 << 20, Input::empty()).unwrap_err().limit(), Some(Limit::Memory));
    assert_eq!(broker.run::<Fill<true>>(4 << 30, Input::empty()).unwrap_err().limit(), Some(Limit::Memory));
}
