//! A web backend that extracts an uploaded ZIP archive.
//!
//! ```text
//! cargo run -p glovebox-example-libraries --example unzip
//! curl --data-binary @photos.zip http://127.0.0.1:3000/archives/holiday
//! ```
//!
//! The files go to `archives/holiday/`. An argument names another address to listen on.

use std::path::PathBuf;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::{Json, Router, body::Bytes, http::StatusCode, routing::post};
use glovebox::Error;
use glovebox::sandbox::*;

struct Unzip;

impl Task for Unzip {
    type Request = ();
    type Reply = ();

    fn run((): (), job: &Job) -> Result<(), Failure> {
        let mut archive = zip::ZipArchive::new(job.input())?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            if entry.is_file() {
                // A name such as `../../etc/passwd` fails here, and a bomb meets `max_output` or `max_files`.
                let mut file = job.file(&entry.name()?)?;
                std::io::copy(&mut entry, &mut file)?;
            }
        }
        Ok(())
    }
}

worker_program!(Unzip);

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app(Broker::new()?, "archives".into())).await?)
}

fn app(broker: Broker, root: PathBuf) -> Router {
    Router::new()
        .route("/archives/{name}", post(extract))
        .layer(DefaultBodyLimit::max(20 << 20))
        .with_state((broker, root))
}

/// If the client leaves, axum drops this future, and that kills the worker.
async fn extract(
    State((broker, root)): State<(Broker, PathBuf)>,
    Path(name): Path<String>,
    body: Bytes,
) -> Result<Json<Vec<String>>, (StatusCode, Json<Error>)> {
    if !name.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Err(refusal(Error::new(ErrorKind::Usage, "an archive's name is letters and digits")));
    }
    let files = broker.run_async::<Unzip>((), Upload::shared(body)).await.map_err(refusal)?.files;
    tokio::task::block_in_place(|| files.save(root.join(name))).map_err(refusal)?;
    Ok(Json(files.iter().map(|file| file.name().to_owned()).collect()))
}

fn refusal(error: Error) -> (StatusCode, Json<Error>) {
    (StatusCode::from_u16(error.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), Json(error))
}

#[cfg(test)]
#[path = "unzip/tests.rs"]
mod tests;
