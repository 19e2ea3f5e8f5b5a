//! The table of WASI's calls that a module can make. Any other is linked too, and fails with ENOSYS.
//!
//! wasmtime's own WASI would pass these on to the kernel, with system calls that a worker lacks.

use std::fmt;

use wasmtime::{Caller, Extern, Linker, Module, Val};

use super::memory::{Answer, Errno, Memory};
use super::process::Process;

const WASI: &str = "wasi_snapshot_preview1";

/// The error by which `proc_exit` leaves the module.
#[derive(Debug)]
pub(super) struct ExitStatus(pub u32);

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit status {}", self.0)
    }
}

impl std::error::Error for ExitStatus {}

pub(super) fn define(linker: &mut Linker<Process>, module: &Module) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    for import in module.imports().filter(|import| import.module() == WASI) {
        let Some(signature) = import.ty().func().cloned() else { continue };
        linker.func_new(WASI, import.name(), signature, |_, _, results| {
            results.fill(Val::I32(Errno::NotImplemented as i32));
            Ok(())
        })?;
    }

    /// Each row defines a call as the method of `Process` that has its name.
    macro_rules! calls {
        ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
            linker.func_wrap(WASI, stringify!($name), |caller: Caller<Process>, $($argument: $type),*| {
                answer(caller, |process, memory| process.$name(memory, $($argument),*))
            })?;
        )*};
    }
    calls! {
        args_get(pointers: u32, text: u32);
        args_sizes_get(count: u32, size: u32);
        clock_res_get(clock: u32, result: u32);
        clock_time_get(clock: u32, precision: u64, result: u32);
        environ_sizes_get(count: u32, size: u32);
        fd_fdstat_get(descriptor: u32, result: u32);
        fd_filestat_get(descriptor: u32, result: u32);
        fd_read(descriptor: u32, vectors: u32, count: u32, result: u32);
        fd_seek(descriptor: u32, offset: i64, whence: u32, result: u32);
        fd_tell(descriptor: u32, result: u32);
        fd_write(descriptor: u32, vectors: u32, count: u32, result: u32);
        poll_oneoff(subscriptions: u32, events: u32, count: u32, result: u32);
        random_get(address: u32, len: u32);
    }
    // There are no variables to copy, nothing to release and nobody to yield to.
    linker.func_wrap(WASI, "environ_get", |_pointers: u32, _text: u32| 0)?;
    linker.func_wrap(
        WASI,
        "fd_close",
        |descriptor: u32| if descriptor <= 2 { 0 } else { Errno::BadDescriptor as i32 },
    )?;
    linker.func_wrap(WASI, "sched_yield", || 0)?;
    // A C library asks for the folders that it was given until it gets this error.
    linker.func_wrap(WASI, "fd_prestat_get", |_descriptor: u32, _result: u32| Errno::BadDescriptor as i32)?;
    linker.func_wrap(WASI, "proc_exit", |status: u32| -> wasmtime::Result<()> { Err(ExitStatus(status).into()) })?;
    Ok(())
}

fn answer(mut caller: Caller<Process>, call: impl FnOnce(&mut Process, Memory) -> Answer) -> i32 {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else { return Errno::BadAddress as i32 };
    let (bytes, process) = memory.data_and_store_mut(&mut caller);
    match call(process, Memory(bytes)) {
        Ok(()) => 0,
        Err(errno) => errno as i32,
    }
}
