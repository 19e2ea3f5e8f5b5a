//! How an executable becomes a worker program: a constructor that runs before `main`.
//!
//! A hook in `main` would never be reached under `cargo test`, where a re-exec reruns the tests.

use std::sync::{Mutex, PoisonError};

use glovebox_protocol::control::FORK_SERVER_FLAG;

use crate::Entry;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use crate::linux::{Constructor, enter, steps};

static TASKS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// Makes this executable able to run the listed [`Task`](crate::Task)s as its own workers.
#[macro_export]
macro_rules! worker_program {
    (@entries $entries:expr; $($task:ty),* $(,)?) => {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        const _: () = {
            #[used]
            #[unsafe(link_section = ".init_array")]
            static SLOT: $crate::program::Constructor = constructor;

            extern "C" fn constructor(argc: usize, argv: usize, envp: usize) {
                $crate::program::register($entries);
                $crate::program::register(&[$($crate::Entry::of::<$task>()),*]);
                // SAFETY: `SLOT` is in `.init_array`, and these are the arguments that glibc gave.
                unsafe { $crate::program::enter(&raw const SLOT, [argc, argv, envp]) }
            }
        };
    };
    ($($task:ty),* $(,)?) => { $crate::worker_program!(@entries &[]; $($task),*); };
}

/// Adds to the tasks that this executable can run.
pub fn register(entries: &[Entry]) {
    TASKS.lock().unwrap_or_else(PoisonError::into_inner).extend(entries);
}

/// The task of this name, if this executable opted in to running it.
pub fn find(name: &str) -> Option<Entry> {
    TASKS.lock().unwrap_or_else(PoisonError::into_inner).iter().copied().find(|entry| (entry.name)() == name)
}

/// The task that this process was started to serve, if a broker started it.
pub fn wanted_task() -> Option<String> {
    let mut args = std::env::args_os().skip(1);
    (args.next()? == FORK_SERVER_FLAG).then(|| args.next()?.into_string().ok())?
}
