//! The example's server, with a real client.

use std::fs;
use std::io::{Cursor, Write};
use std::net::SocketAddr;
use std::time::Duration;

use glovebox::sandbox::{Broker, Budget, Config};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use zip::{ZipWriter, write::SimpleFileOptions};

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

async fn serve(broker: &Broker) -> (SocketAddr, TempDir) {
    let root = TempDir::new().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, super::app(broker.clone(), root.path().into())).into_future());
    (address, root)
}

async fn post(address: SocketAddr, body: &[u8]) -> TcpStream {
    let mut client = TcpStream::connect(address).await.unwrap();
    let head = format!("POST /archives/one HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    client.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
    client
}

async fn answer(mut client: TcpStream) -> String {
    let mut answer = String::new();
    client.read_to_string(&mut answer).await.unwrap();
    answer
}

#[tokio::test(flavor = "multi_thread")]
async fn archive_is_extracted_unless_a_name_leaves_the_folder() {
    let (address, root) = serve(&Broker::new().unwrap()).await;
    let refused = answer(post(address, &zipped(&[("a.txt", b"a"), ("../b.txt", b"b")])).await).await;
    assert!(refused.starts_with("HTTP/1.1 422") && refused.contains("not a plain relative path"), "{refused}");
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);

    let listed = answer(post(address, &zipped(&[("a.txt", b"a"), ("deep/b.txt", b"b")])).await).await;
    assert!(listed.ends_with(r#"["a.txt","deep/b.txt"]"#), "{listed}");
    assert_eq!(fs::read(root.path().join("one/deep/b.txt")).unwrap(), b"b");
}

/// The process whose memory limit is `bytes`.
fn worker_with(bytes: u64) -> Option<i32> {
    let mut pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.find(|pid| {
        fs::read_to_string(format!("/proc/{pid}/limits")).is_ok_and(|all| all.contains(&format!(" {bytes} ")))
    })
}

async fn until(what: &str, holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), wait).await.expect(what);
}

#[tokio::test(flavor = "multi_thread")]
async fn client_that_leaves_ends_the_worker() {
    // 4 GiB of zeros in 4 MiB.
    let mut seed = zip::ZipArchive::new(Cursor::new(zipped(&[("0", &vec![0; 16 << 20])]))).unwrap();
    let mut bomb = ZipWriter::new(Cursor::new(Vec::new()));
    (0..256).for_each(|n| bomb.raw_copy_file_rename(seed.by_index_raw(0).unwrap(), n.to_string()).unwrap());
    let bomb = bomb.finish().unwrap().into_inner();

    let memory = (100 << 20) + u64::from(std::process::id());
    let budget = Budget::default().max_memory(memory).max_output(u64::MAX).timeout(Duration::from_secs(600));
    let broker = Broker::with_config(Config::default().budget(budget).warm(0)).unwrap();
    let (address, root) = serve(&broker).await;
    let client = post(address, &bomb).await;
    until("a worker starts", || worker_with(memory).is_some()).await;

    // Stopped, it can never end by itself.
    let worker = worker_with(memory).unwrap().to_string();
    assert!(std::process::Command::new("sh").args(["-c", "kill -STOP $0", &worker]).status().unwrap().success());
    assert_eq!(broker.load().running, 1);
    drop(client);
    until("the worker ends", || worker_with(memory).is_none() && broker.load().running == 0).await;
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);
}
