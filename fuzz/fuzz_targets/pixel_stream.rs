//! The host's check of the pixel stream: whatever it accepts is whole and within the limits.

#![no_main]

use glovebox_fuzz::{Transcript, assert_inert};
use glovebox_media::{Checker, Format, Piece};
use glovebox_protocol::{Error, codec};

fn follow(choice: u8, (pieces, report, chunks): Transcript) -> Result<(), Error> {
    let request = glovebox_fuzz::job(choice, Format::ALL);
    let mut checker = Checker::new(&request);
    let (mut frames, mut bytes_due) = (0, 0_usize);
    for (piece, data) in pieces {
        match checker.piece(piece, data as usize)? {
            Piece::Frame(frame) => {
                assert!(
                    bytes_due == 0 && u64::from(frame.width) * u64::from(frame.height) <= request.opening.max_pixels
                );
                (frames, bytes_due) = (frames + 1, frame.rows().0 * frame.rows().1);
            }
            Piece::Rows => bytes_due = bytes_due.checked_sub(data as usize).unwrap(),
            Piece::GreyRows => bytes_due = bytes_due.checked_sub(3 * data as usize).unwrap(),
            Piece::Navigation(_) => {}
            Piece::Copyright(notice) => assert_inert(&notice),
            Piece::NextInput => panic!("only the host may send that"),
            Piece::Passage { text, .. } => assert!(!text.replace(['\n', '\t'], "").contains(char::is_control)),
            Piece::Words { words, .. } => words.iter().for_each(|word| assert!(!word.text.contains(char::is_control))),
        }
        assert!(frames <= request.opening.max_frames as usize * request.targets.len());
        assert!(checker.delivered() <= request.opening.max_frames);
    }
    checker.end()?;
    assert_eq!(bytes_due, 0);
    let report = checker.report(report)?;
    report
        .warnings
        .iter()
        .map(|warning| &warning.message)
        .chain(&report.facts.copyright)
        .for_each(|text| assert_inert(text));
    chunks.into_iter().try_for_each(|(chunk, data)| checker.outputs.chunk(chunk, data as usize))?;
    assert_eq!(checker.outputs.files()?.concat().iter().map(|file| file.frames as usize).sum::<usize>(), frames);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((choice, transcript)) = bytes.split_first() {
        let _ = codec::decode(transcript).and_then(|transcript| follow(*choice, transcript));
    }
});
