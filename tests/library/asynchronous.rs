//! The async API.

use std::time::Duration;

use glovebox::{Config, ErrorKind, Format, Glovebox, Limit, Limits, Options};
use glovebox_protocol::codec;

use crate::actors::*;

pub async fn until_load(glovebox: &Glovebox, running: usize, queued: usize) {
    let wait = async {
        while (glovebox.load().running, glovebox.load().queued) != (running, queued) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), wait).await.expect("the load is reached");
}

#[tokio::test]
async fn dropping_a_future_ends_its_job_whether_it_runs_or_waits() {
    let limits = Limits::default().timeout(Duration::from_secs(600));
    let glovebox =
        Glovebox::builder().config(Config::default().concurrency(1).queue(1)).limits(limits).build().unwrap();
    let start = || {
        let glovebox = glovebox.clone();
        tokio::spawn(async move { glovebox.convert_async(script(&[FOREVER]), &Options::new(Format::Png)).await })
    };
    let running = start();
    until_load(&glovebox, 1, 0).await;
    let waiting = start();
    until_load(&glovebox, 1, 1).await;
    assert_eq!(start().await.unwrap().unwrap_err().kind(), ErrorKind::Busy);

    waiting.abort();
    until_load(&glovebox, 1, 0).await;
    running.abort();
    until_load(&glovebox, 0, 0).await;
    assert_eq!(glovebox.inspect_async(script(&[]), &Options::default()).await.unwrap().facts.pages, 12);
}

#[tokio::test]
async fn a_stream_arrives_whole_whether_or_not_it_fits_in_memory() {
    let glovebox = Glovebox::builder().limits(Limits::default().max_input(7 << 20)).build().unwrap();
    for count in [1, 1500] {
        let page: Vec<_> = (0..count).map(|line| word(&format!("{line:4000}").replace(' ', "x"), line)).collect();
        let bytes = codec::encode(&vec![words(1, page.clone())]).unwrap();
        let upload = glovebox.spool_async(bytes.as_slice()).await.unwrap();
        let text = glovebox.text_async(upload, &Options::default()).await.unwrap();
        assert!(text.pages().next().unwrap().unwrap().words == page);
    }
    assert_eq!(glovebox.spool_async(tokio::io::repeat(0)).await.unwrap_err().limit(), Some(Limit::Input));
}
