//! `glovebox serve --attached`: the service as a child of the one program that uses it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io, thread};

use glovebox::{Error, Result};
use glovebox_service::{Supervisor, http};
use serde_json::json;
use tempfile::TempDir;
use tokio::net::UnixListener;

use crate::console::print_json;

const SOCKET: &str = "socket";
/// The parent may be slow for as long as it likes.
const PATIENCE: Duration = Duration::from_secs(365 * 24 * 3600);

/// Whoever can enter the socket's folder is the parent's user, so there is no token.
pub fn settings() -> http::Settings {
    let mut http = http::Settings::default();
    http.header_timeout = PATIENCE;
    http.body_timeout = PATIENCE;
    http.write_timeout = PATIENCE;
    http.max_parts = 1024;
    http
}

/// Says on stdout where it listens, and serves until stdin closes.
pub async fn serve(supervisor: Supervisor, http: http::Settings) -> Result<()> {
    let layers = supervisor.glovebox().layers()?;
    // A socket's path has about 100 bytes, and a container's root may be read-only.
    let (folder, listener) = listen_in(env::temp_dir())
        .or_else(|_| listen_in("/tmp".into()))
        .or_else(|_| listen_in("/dev/shm".into()))
        .map_err(|why| Error::io("make a socket in $TMPDIR, /tmp or /dev/shm", why))?;
    print_json(&json!({ "socket": folder.path().join(SOCKET), "layers": layers }))?;

    let ending = supervisor.clone();
    // A thread of the runtime's would hold up an exit for any other cause.
    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        ending.stopping().cancel();
        ending.cancelling().cancel();
    });
    http::serve(listener, supervisor, http).await
}

fn listen_in(parent: PathBuf) -> io::Result<(TempDir, UnixListener)> {
    let private = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("glovebox-").permissions(private).tempdir_in(parent)?;
    let listener = UnixListener::bind(folder.path().join(SOCKET))?;
    Ok((folder, listener))
}
