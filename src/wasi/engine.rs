//! Compiles a module in the fork server, and runs it in a worker.
//!
//! A worker may neither map memory nor handle signals. So the machine code is made before the filter, and it
//! checks each access itself, where wasmtime would otherwise use guard pages.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glovebox_protocol::{Failure, Limit};
use wasmtime::{Config, Engine, InstancePre, Linker, OutOfMemory, Store, Trap};

use super::calls::{self, ExitStatus};
use super::process::Process;

/// By the task's name: its module, or why there is none.
type Prepared = BTreeMap<&'static str, Result<InstancePre<Process>, String>>;

pub(super) enum Ending {
    Exited(u32),
    Trapped(Trap),
}

fn prepared() -> MutexGuard<'static, Prepared> {
    static PREPARED: Mutex<Prepared> = Mutex::new(BTreeMap::new());
    PREPARED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn prepare(name: &'static str, load: fn() -> io::Result<Vec<u8>>) {
    let module = match load() {
        Ok(bytes) => compile(&bytes).map_err(|why| format!("cannot run the module: {why:#}")),
        Err(why) => Err(format!("cannot read the module: {why}")),
    };
    prepared().insert(name, module);
}

fn compile(bytes: &[u8]) -> wasmtime::Result<InstancePre<Process>> {
    let mut config = Config::new();
    // With all of these, a module's memory is a block of the heap.
    config.signals_based_traps(false).memory_init_cow(false);
    config.memory_reservation(0).memory_reservation_for_growth(0).memory_guard_size(0);
    config.wasm_backtrace_max_frames(None);
    let engine = Engine::new(&config)?;
    Engine::tls_eager_initialize();

    let module = wasmtime::Module::from_binary(&engine, bytes)?;
    if module.get_export("_start").is_none() {
        wasmtime::bail!("it is not a WASI command, since it exports no `_start`");
    }
    let mut linker = Linker::new(&engine);
    calls::define(&mut linker, &module)?;
    linker.instantiate_pre(&module)
}

/// Runs the module of the task `name` to its end.
pub(super) fn run(name: &str, process: Process) -> Result<(Ending, Process), Failure> {
    let module = prepared().get(name).cloned().expect("`warm_up` has run").map_err(Failure::usage)?;
    let mut store = Store::new(module.module().engine(), process);
    let ending = match start(&module, &mut store) {
        Ok(()) => Ending::Exited(0),
        Err(error) => ending_of(&error)?,
    };
    Ok((ending, store.into_data()))
}

fn start(module: &InstancePre<Process>, store: &mut Store<Process>) -> wasmtime::Result<()> {
    let instance = module.instantiate(&mut *store)?;
    instance.get_typed_func::<(), ()>(&mut *store, "_start")?.call(store, ())
}

fn ending_of(error: &wasmtime::Error) -> Result<Ending, Failure> {
    if let Some(ExitStatus(status)) = error.downcast_ref() {
        Ok(Ending::Exited(*status))
    } else if let Some(trap) = error.downcast_ref::<Trap>() {
        Ok(Ending::Trapped(*trap))
    } else if error.is::<OutOfMemory>() {
        Err(Failure::over(Limit::Memory, "the module ran out of memory"))
    } else {
        Err(Failure::usage(format_args!("cannot run the module: {error:#}")))
    }
}
