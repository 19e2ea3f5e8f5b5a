//! A C parser with a buffer overflow, built for WASI. The overflow is a trap, and so one error.
//!
//! ```sh
//! clang --target=wasm32-wasi -O2 examples/wasi/record.c -o target/record.wasm
//! cargo run --example wasi --features wasm
//! ```

use glovebox::sandbox::Broker;
use glovebox::wasi::{Args, Module, Wasi};

struct Record;

impl Module for Record {
    fn load() -> std::io::Result<Vec<u8>> {
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/target/record.wasm"))
    }
}

glovebox::worker_program!(Wasi<Record>);

fn name(broker: &Broker, record: &[u8]) -> glovebox::Result<String> {
    let mut name = Vec::new();
    broker.call::<Wasi<Record>>(Args::new(["record"])?, record).output(&mut name).run()?;
    Ok(glovebox::escape(&String::from_utf8_lossy(&name)))
}

fn main() -> glovebox::Result<()> {
    let broker = Broker::new()?;
    for record in [&b"\x05\0\0\0hello"[..], &[0x7f; 16], b"\x05\0\0\0again"] {
        match name(&broker, record) {
            Ok(name) => println!("the name is {name}"),
            Err(error) => println!("{}: {error}", error.kind()),
        }
    }
    Ok(())
}

#[test]
fn overflow_is_a_trap() {
    let broker = Broker::new().unwrap();
    let error = name(&broker, &[0x7f; 16]).unwrap_err();
    assert_eq!(error.kind(), glovebox::ErrorKind::Corrupt);
    assert!(error.message().contains("out of bounds memory access"), "{error}");
    assert_eq!(name(&broker, b"\x05\0\0\0hello").unwrap(), "hello");
}
