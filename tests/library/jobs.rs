//! Inputs, outputs, limits and cancellation.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::{fd::OwnedFd, unix::fs::PermissionsExt};
use std::time::Duration;

use glovebox::{Cancel, Config, ErrorKind, Format, Glovebox, Limit, Limits, Options};
use glovebox_media::Frame;
use glovebox_protocol::codec;

use crate::actors::*;

#[test]
fn outputs_are_sorted_named_and_each_holds_its_own_bytes() {
    let options = Options::new(Format::Png)
        .pages("10,2")
        .variant("a", Options::default())
        .variant("b", Options::new(Format::Jpeg));
    let steps = whole(&[frame(0, 2), frame(1, 2), frame(0, 10), frame(1, 10)]);
    let converted = glovebox().convert(script(&steps), &options).unwrap();
    let names: Vec<_> = converted.outputs.iter().map(|output| converted.file_name(output, "x")).collect();
    assert_eq!(names, ["x-a-02.png", "x-a-10.png", "x-b-02.jpg", "x-b-10.jpg"]);
    for output in &converted.outputs {
        assert_eq!(output.to_vec().unwrap(), [output.page as u8; 8]);
    }
}

#[test]
fn outputs_too_large_for_memory_come_back_whole() {
    let pages = [1, 2, 3].map(|page| Frame { width: 2000, height: 1500, ..frame(0, page) });
    let converted = glovebox().convert(script(&whole(&pages)), &Options::new(Format::Png).pages("all")).unwrap();
    assert_eq!(converted.outputs.len(), 3);
    for output in converted.outputs.iter().rev() {
        let mut read = Vec::new();
        output.reader().read_to_end(&mut read).unwrap();
        assert!(read == vec![output.page as u8; 3_000_000] && read == output.to_vec().unwrap());
    }
}

#[test]
fn save_replaces_a_file_whole_and_keeps_its_permissions() {
    let converted = glovebox().convert(script(&whole(&[frame(0, 1)])), &Options::new(Format::Png)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.png");
    fs::write(&path, "the old content").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let old = File::open(&path).unwrap();

    converted.output().save(&path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), [1; 8]);
    assert_eq!(std::io::read_to_string(old).unwrap(), "the old content");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(converted.output().save(folder.path().join("no/such.png")).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_pipe_is_an_input_and_an_endless_stream_is_over_the_limit() {
    let glovebox = Glovebox::builder().limits(Limits::default().max_input(5 << 20)).build().unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&codec::encode(&whole(&[frame(0, 1)])).unwrap()).unwrap();
    drop(writer);
    assert_eq!(
        glovebox.convert(File::from(OwnedFd::from(reader)), &Options::new(Format::Png)).unwrap().output().bytes,
        8
    );

    let error = glovebox.spool(std::io::repeat(0)).unwrap_err();
    assert_eq!((error.limit(), error.http_status()), (Some(Limit::Input), 413));
    assert!(error.message().contains("5 MiB") && error.message().contains("`max_input`"), "{error}");
}

#[test]
fn a_request_can_lower_a_limit_but_not_raise_it() {
    let glovebox = Glovebox::builder().limits(Limits::default().max_output(100)).build().unwrap();
    let convert = |width, most| {
        let options = Options::new(Format::Png).limits(&Limits::default().max_output(most));
        glovebox.convert(script(&whole(&[Frame { width, ..frame(0, 1) }])), &options).err().map(|error| error.limit())
    };
    assert_eq!(convert(4, 1000), None);
    assert_eq!(convert(4, 5), Some(Some(Limit::Output)));
    assert_eq!(convert(100, 1000), Some(Some(Limit::Output)));
}

#[test]
fn each_page_has_the_timeout_and_the_job_has_a_ceiling() {
    let second = Duration::from_secs(1);
    let convert = |limits: Limits, options: &Options, steps: Vec<Step>| {
        let glovebox = Glovebox::builder().limits(limits.timeout(second * 2)).build().unwrap();
        glovebox.convert(script(&steps), options).map(|converted| converted.outputs.len())
    };
    let slowly = |frames: Vec<Frame>| {
        frames.iter().flat_map(|frame| [vec![Step::Spin(second / 2)], whole(&[*frame])].concat()).collect()
    };
    let pages = |count| (1..=count).map(|page| frame(0, page)).collect::<Vec<_>>();
    let all = Options::new(Format::Png).pages("all");
    assert_eq!(convert(Limits::default(), &all, slowly(pages(6))), Ok(6));

    // Quick pages save no time for a slow one.
    let error =
        convert(Limits::default(), &all, [whole(&pages(9)), vec![Step::Spin(second * 3)]].concat()).unwrap_err();
    assert!(error.limit() == Some(Limit::Time) && error.message().contains("limit of 2s"), "{error}");
    let error = convert(Limits::default().max_job_time(second * 3), &all, slowly(pages(7))).unwrap_err();
    assert!(error.limit() == Some(Limit::JobTime) && error.message().contains("limit of 3s"), "{error}");
    // The frames of an animation are not pages.
    let error =
        convert(Limits::default(), &Options::new(Format::Gif), slowly((1..=6).map(animated).collect())).unwrap_err();
    assert_eq!(error.limit(), Some(Limit::Time));
}

#[test]
fn the_ceiling_is_ten_timeouts_and_a_request_cannot_raise_it() {
    let glovebox = Glovebox::builder().limits(Limits::default().timeout(Duration::from_millis(900))).build().unwrap();
    let page = |page| [vec![Step::Spin(Duration::from_millis(50))], whole(&[frame(0, page)])].concat();
    let options =
        Options::new(Format::Png).pages("all").limits(&Limits::default().max_job_time(Duration::from_secs(99)));
    let error = glovebox.convert(script(&(1..=200).flat_map(page).collect::<Vec<_>>()), &options).unwrap_err();
    assert!(error.limit() == Some(Limit::JobTime) && error.message().contains("limit of 9s"), "{error}");
}

#[test]
fn uploads_and_outputs_share_the_spool_budget_until_they_are_dropped() {
    let glovebox = Glovebox::builder().spool_budget(10 << 20).build().unwrap();
    let page = Frame { width: 2000, height: 3000, ..frame(0, 1) };
    let convert = || glovebox.convert(script(&whole(&[page])), &Options::new(Format::Png));
    let held = convert().unwrap();
    assert_eq!(glovebox.spooled_bytes(), 6_000_000);
    assert_eq!(convert().unwrap_err().kind(), ErrorKind::Busy);
    assert_eq!(glovebox.spool(&vec![0; 5 << 20][..]).unwrap_err().kind(), ErrorKind::Busy);
    drop(held);
    let upload = glovebox.spool(&vec![0; 5 << 20][..]).unwrap();
    assert_eq!(convert().unwrap_err().kind(), ErrorKind::Busy);
    drop(upload);
    convert().unwrap();
    assert_eq!(glovebox.spooled_bytes(), 0);
}

#[test]
fn progress_counts_pages_and_cancel_ends_the_job() {
    let pages = [1, 2].map(|page| Frame { total: Some(3), ..frame(0, page) });
    let (glovebox, cancel, mut seen) = (glovebox(), Cancel::default(), Vec::new());
    let job = glovebox.job().cancel(&cancel).progress(|progress| {
        seen.push((progress.done, progress.total));
        if progress.done == 2 {
            cancel.cancel();
        }
    });
    let error = job.sanitize(script(&[whole(&pages), vec![FOREVER]].concat()), &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert_eq!(seen, [(1, Some(3)), (2, Some(3))]);
}

#[test]
fn a_missing_or_wrong_worker_program_fails_at_once_with_both_fixes() {
    for program in ["/no/such/glovebox", "/bin/true"] {
        let builder = || Glovebox::builder().config(Config::default().worker_program(program));
        let lazily = builder().lazy(true).build().unwrap().inspect(b"", &Options::default()).unwrap_err();
        for error in [builder().build().unwrap_err(), lazily] {
            assert_eq!(error.kind(), ErrorKind::Sandbox);
            assert!(error.message().contains("install") && error.message().contains("worker_program!"), "{error}");
        }
    }
}
