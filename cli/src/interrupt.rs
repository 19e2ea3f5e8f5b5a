//! Holds back Ctrl-C while temporary files exist, so that an interrupted run leaves nothing behind.
//!
//! Workers need no care here: they end with the command's end of their channel.

use std::sync::{PoisonError, RwLock};
use std::thread;

use glovebox::Error;
use nix::sys::signal::{SigSet, Signal, raise};

/// Each writer of files holds this shared; a signal takes it whole.
static WRITING: RwLock<()> = RwLock::new(());

/// Makes a write past `ulimit -f` fail with an error, where SIGXFSZ would kill the process. Call it
/// before any other thread exists.
pub fn survive_file_size_limit() {
    // Blocking fails only for a signal that does not exist.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
}

/// Routes the signals that end a program through a thread of their own. Call it before any other
/// thread exists, since threads inherit the mask.
pub fn watch() -> Result<(), Error> {
    let signals: SigSet = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP].into_iter().collect();
    signals.thread_block().map_err(|cause| Error::io("block signals", cause))?;
    let watcher = move || -> nix::Result<()> {
        loop {
            let signal = signals.wait()?;
            // Dying by the signal itself tells a shell to stop its loop too. If the signal is
            // ignored, as under nohup, this returns and the work goes on.
            exclusively(|| signals.thread_unblock().and_then(|()| raise(signal)))?;
            signals.thread_block()?;
        }
    };
    thread::Builder::new().spawn(watcher).map_err(|cause| Error::io("start a thread", cause))?;
    Ok(())
}

/// Runs `write` to its end before a signal can take effect.
pub fn deferred<T>(write: impl FnOnce() -> T) -> T {
    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    write()
}

/// Runs `end` at a moment when no file is half written.
pub fn exclusively<T>(end: impl FnOnce() -> T) -> T {
    let _no_writers = WRITING.write().unwrap_or_else(PoisonError::into_inner);
    end()
}
