//! glovebox's side of the benchmark: runs one kind of job many times through the library, and prints
//! what it saw as JSON. `bench/main.py` starts it, and counts the CPU time of its whole process tree.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use glovebox::sandbox::{Broker, Budget, Cancel, Config, Event, Failure, Input, Job, Task};
use glovebox::{Glovebox, Options, Upload};
use ipc_channel::ipc::{self, IpcBytesReceiver, IpcBytesSender, IpcOneShotServer, IpcSender};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The size of the converters' strips.
const STRIP: usize = 128 << 10;
const STRIPS: usize = 4000;
const ROUND_TRIPS: usize = 10_000;

struct Empty;

impl Task for Empty {
    type Request = ();
    type Reply = ();

    fn run((): (), _: &Job) -> std::result::Result<(), Failure> {
        Ok(())
    }
}

/// Asks for pieces until there are no more, then sends strips.
struct Chatter;

impl Task for Chatter {
    type Request = ();
    type Reply = ();

    fn run((): (), job: &Job) -> std::result::Result<(), Failure> {
        while job.pull::<()>(&mut Vec::new()).is_some() {}
        let strip = vec![1; STRIP];
        (0..STRIPS).try_for_each(|_| job.emit(&(), &strip))
    }
}

glovebox::worker_program!(Empty, Chatter);

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let seen = match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["convert", program, path, save, options @ .., count] => convert(program, path, save, options, count.parse()?)?,
        ["empty", count] => empty(count.parse()?)?,
        ["latency"] => latency()?,
        ["channel"] => channel()?,
        ["ipc-channel"] => ipc_channel()?,
        ["ipc-channel", server] => return ipc_channel_child(server),
        _ => return Err("this program is run by bench/run".into()),
    };
    println!("{seen}");
    Ok(())
}

/// Converts a file from memory to memory, and saves the last outputs in the folder `save`, if any.
fn convert(program: &str, path: &str, save: &str, pairs: &[&str], count: u32) -> Result<Value> {
    let mut options = Options::default();
    for (name, value) in pairs.iter().filter_map(|pair| pair.split_once('=')) {
        options.set(name, value)?;
    }
    let glovebox = Glovebox::builder().config(Config::default().worker_program(program)).build()?;
    let upload: Arc<[u8]> = fs::read(path)?.into();
    let (mut workers, mut peak_memory, mut files) = (Duration::ZERO, 0, Vec::new());
    for _ in 0..count {
        let converted = glovebox.convert(Upload::shared(Arc::clone(&upload)), &options)?;
        files = converted.outputs.iter().map(|output| output.to_vec()).collect::<glovebox::Result<_>>()?;
        workers += converted.usage.cpu_time;
        peak_memory = peak_memory.max(converted.usage.peak_memory);
    }
    for (index, file) in files.iter().enumerate().filter(|_| !save.is_empty()) {
        fs::write(format!("{save}/{index}"), file)?;
    }
    Ok(json!({ "workers_ms": milliseconds(workers), "peak_memory": peak_memory }))
}

fn empty(count: u32) -> Result<Value> {
    let broker = Broker::new()?;
    let mut workers = Duration::ZERO;
    for _ in 0..count {
        workers += broker.run::<Empty>((), Input::empty())?.usage.cpu_time;
    }
    Ok(json!({ "workers_ms": milliseconds(workers) }))
}

/// The median wall time of an empty job that finds a worker waiting. Beside it is what the kernel takes
/// with no sandbox and no fork server: a waiting `head` is given a byte, echoes it and exits.
fn latency() -> Result<Value> {
    let broker = Broker::new()?;
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..301 {
        ours.push(time_after_rest(|| Ok(broker.run::<Empty>((), Input::empty()).map(drop)?))?);
        // Without the full path, this process would be forked, and the next job would pay for its page faults.
        let mut head = Command::new("/usr/bin/head");
        let mut head = head.arg("-c1").env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        bare.push(time_after_rest(|| {
            head.stdin.take().ok_or("head has no input")?.write_all(&[1])?;
            if head.wait_with_output()?.stdout == [1] { Ok(()) } else { Err("head did not answer".into()) }
        })?);
    }
    Ok(json!({ "ms": milliseconds(median(ours)), "bare_ms": milliseconds(median(bare)) }))
}

/// The rest lets a new process get as far as its first read.
fn time_after_rest(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    thread::sleep(Duration::from_millis(3));
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn channel() -> Result<Value> {
    let broker = Broker::new()?;
    let permit = broker.admit(Budget::default(), 1, &Cancel::default())?;
    let mut session = permit.start::<Chatter>(&(), Input::empty())?;
    session.next_event()?;
    let start = Instant::now();
    for _ in 0..ROUND_TRIPS {
        session.feed(&(), &[1])?;
        session.next_event()?;
    }
    let round_trips = start.elapsed();
    session.drain()?;
    while let Event::Piece(_) = session.next_event()? {}
    let strips = start.elapsed() - round_trips;
    session.finish()?;
    Ok(rates(round_trips, strips))
}

/// The same exchange with a child process that is not confined.
fn ipc_channel() -> Result<Value> {
    let (server, name) = IpcOneShotServer::<(IpcBytesSender, IpcBytesReceiver)>::new()?;
    let mut child = Command::new(env::current_exe()?).args(["ipc-channel", &name]).spawn()?;
    let (_, (to_child, from_child)) = server.accept()?;
    let start = Instant::now();
    for _ in 0..ROUND_TRIPS {
        to_child.send(&[1])?;
        from_child.recv()?;
    }
    let round_trips = start.elapsed();
    (0..STRIPS).try_for_each(|_| from_child.recv().map(drop))?;
    let strips = start.elapsed() - round_trips;
    child.wait()?;
    Ok(rates(round_trips, strips))
}

fn ipc_channel_child(server: &str) -> Result<()> {
    let ((to_child, from_parent), (to_parent, from_child)) = (ipc::bytes_channel()?, ipc::bytes_channel()?);
    IpcSender::connect(server.to_owned())?.send((to_child, from_child))?;
    for _ in 0..ROUND_TRIPS {
        to_parent.send(&from_parent.recv()?)?;
    }
    let strip = vec![1; STRIP];
    Ok((0..STRIPS).try_for_each(|_| to_parent.send(&strip))?)
}

fn rates(round_trips: Duration, strips: Duration) -> Value {
    json!({
        "round_trip_us": milliseconds(round_trips) * 1000.0 / ROUND_TRIPS as f64,
        "gb_per_s": (STRIP * STRIPS) as f64 / strips.as_secs_f64() / 1e9,
    })
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
