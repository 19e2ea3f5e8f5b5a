//! A stranger's script, with all of Lua's standard library and nothing for it to reach:
//! `cargo run -p glovebox-example-libraries --example lua -- SCRIPT.lua`

use std::{path::PathBuf, time::Duration};

use glovebox::sandbox::*;

struct RunLua;

impl Task for RunLua {
    type Request = ();
    type Reply = String;
    // `io.open` finds no file, and `os.clock` works.
    const PLEDGE: Pledge = Pledge::PROBE.and(Pledge::CLOCK);

    fn run((): (), job: &Job) -> Result<String, Failure> {
        let script = job.input().into_vec()?;
        Ok(mlua::Lua::new().load(script).set_name("=script").eval::<mlua::Value>()?.to_string()?)
    }
}

worker_program!(RunLua);

fn run(script: impl Into<Upload>) -> glovebox::Result<String> {
    let budget = Budget::default().timeout(Duration::from_secs(2)).max_memory(64 << 20);
    Ok(Broker::new()?.call::<RunLua>((), script).budget(budget).run()?.reply)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a Lua script")?);
    println!("{}", glovebox::escape(&run(path)?));
    Ok(())
}

#[test]
fn script_computes_and_does_nothing_else() {
    assert_eq!(run(b"return ('a'):rep(3) .. 6 * 7"), Ok("aaa42".into()));
    assert_eq!(run(b"return (").unwrap_err().kind(), ErrorKind::Corrupt);
    assert_eq!(run(b"while true do end").unwrap_err().limit(), Some(Limit::Time));
    assert_eq!(run(b"local s = 'a' while true do s = s .. s end").unwrap_err().limit(), Some(Limit::Memory));

    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().display();
    let open = format!("local file, why = io.open('{path}') return why");
    assert_eq!(run(open.into_bytes()), Ok(format!("{path}: No such file or directory")));
    assert_eq!(run(format!("os.remove('{path}')").into_bytes()).unwrap_err().kind(), ErrorKind::Violation);
    assert_eq!(run(format!("os.execute('rm {path}')").into_bytes()).unwrap_err().kind(), ErrorKind::Violation);
    assert!(file.path().exists());
}
