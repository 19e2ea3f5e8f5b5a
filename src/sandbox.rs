//! The framework: run a parser of your own in a confined worker, or confine a whole program.
//!
//! ```
//! use glovebox::sandbox::*;
//!
//! struct CountFields;
//!
//! impl Task for CountFields {
//!     type Request = char;
//!     type Reply = usize;
//!
//!     fn run(separator: char, job: &Job) -> Result<usize, Failure> {
//!         job.input().lines().map(|line| Ok(line?.split(separator).count())).sum()
//!     }
//! }
//!
//! worker_program!(CountFields);
//!
//! fn main() -> Result<(), glovebox::Error> {
//!     let broker = Broker::new()?;
//!     let fields = broker.run::<CountFields>(',', b"a,b\nc,d,e\n")?;
//!     assert_eq!(fields.reply, 5);
//!     Ok(())
//! }
//! ```

mod broker;
mod call;
mod files;
#[cfg(all(feature = "testing", unix))]
pub mod testing;

/// The methods of a job's input and outputs.
#[doc(no_inline)]
pub use std::io::{BufRead as _, Read as _, Seek as _, Write as _};

pub use glovebox_broker::{
    Cancel, Config, Contract, Event, Input, Load, Permit, Piece, Replied, Resources, Session, Usage,
};
pub use glovebox_protocol::{Budget, ErrorKind, Failure, Limit, codec::Codec, control::Confinement, files::FileName};
pub use glovebox_worker::{Job, Pledge, Reader, Task, Unveil, pledge, unveil};
#[doc(no_inline)]
pub use tracing::Level;

pub use self::broker::Broker;
pub use self::call::{Call, Finished};
pub use self::files::{Files, NamedFile};
#[doc(no_inline)]
pub use crate::{Upload, worker_program};

/// Makes this executable its own worker program, for the [`Task`]s listed and, with the
/// `converters` feature, for the built-in converters.
///
/// Write it once, outside any function, in a program or a test. When a broker starts the
/// executable as a fork server, this takes over before `main`; otherwise it only notes the tasks.
#[macro_export]
macro_rules! worker_program {
    ($($task:ty),* $(,)?) => {
        $crate::sandbox::private::worker_program!(@entries &$crate::sandbox::private::built_in(); $($task),*);
        $crate::sandbox::private::supervisor_program!();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        const _: () = {
            #[used]
            #[unsafe(link_section = ".init_array")]
            static SLOT: extern "C" fn() = $crate::sandbox::private::enter_launcher;
        };
    };
}

#[doc(hidden)]
pub mod private {
    pub use glovebox_run::supervisor_program;
    use glovebox_worker::Entry;
    pub use glovebox_worker::{program::wanted_task, worker_program};

    /// A constructor. With the converters, a worker program is also the launcher of their helpers.
    pub extern "C" fn enter_launcher() {
        #[cfg(all(feature = "converters", target_os = "linux", target_env = "gnu"))]
        glovebox_converters::launcher::enter();
    }

    /// The tasks that every worker program has.
    pub fn built_in() -> Vec<Entry> {
        #[cfg(feature = "converters")]
        let converters = glovebox_converters::TASKS;
        #[cfg(not(feature = "converters"))]
        let converters = &[];
        [crate::doctor::PROBES, converters].concat()
    }
}
