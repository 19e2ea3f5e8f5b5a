//! The worker program as it runs inside a helper's box, which the host has built with `glovebox run`'s code.
//! Unlike the rest of this crate, it is in no worker.

#![allow(unsafe_code, reason = "it loads LibreOffice, and ends without running its destructors")]

mod libreoffice;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use glovebox_media::Helper;
use glovebox_media::launcher::{CANNOT_START, FLAG, PATH_VARIABLE, VIDEO};

/// Why a helper has written nothing.
enum Trouble {
    /// The machine's fault.
    CannotStart(String),
    /// The file's.
    CannotRead(String),
}

impl<E: fmt::Display> From<E> for Trouble {
    fn from(why: E) -> Self {
        Self::CannotStart(why.to_string())
    }
}

/// A constructor. It becomes a helper and never returns, if a host started this process as one.
pub extern "C" fn enter() {
    let mut arguments = env::args_os().skip(1);
    // SAFETY: this only reads the auxiliary vector.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    if arguments.next().is_none_or(|flag| flag != FLAG) || is_privileged {
        return;
    }
    let Some(path) = env::var_os(PATH_VARIABLE).map(PathBuf::from) else { return };
    let (code, why) = match launch(&path, arguments) {
        Ok(()) => (0, String::new()),
        Err(Trouble::CannotStart(why)) => (CANNOT_START, why),
        Err(Trouble::CannotRead(why)) => (1, why),
    };
    eprintln!("\n{why}");
    // SAFETY: it ends the process. LibreOffice's threads still run, so no destructor may.
    unsafe { libc::_exit(code) }
}

fn launch(path: &Path, mut arguments: impl Iterator<Item = OsString>) -> Result<(), Trouble> {
    let helper: Helper = arguments.next().unwrap_or_default().to_string_lossy().parse()?;
    env::set_current_dir(env::temp_dir())?;
    if helper == Helper::Libreoffice {
        return libreoffice::convert(path, arguments.next().is_some());
    }
    store(io::stdin().lock(), VIDEO.as_ref())?;
    Err(Command::new(path).args(arguments).exec().into())
}

fn store(mut input: impl Read, path: &Path) -> io::Result<()> {
    // `io::copy` would try calls that the box refuses.
    let (mut file, mut buffer) = (File::create(path)?, vec![0; 128 << 10]);
    loop {
        match input.read(&mut buffer)? {
            0 => return Ok(()),
            length => io::Write::write_all(&mut file, &buffer[..length])?,
        }
    }
}
