//! Writes each target's seeds into the folder that it is given: valid messages that it makes, and
//! the project's own generated fixtures.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use glovebox_fuzz::{Shapes, Transcript};
use glovebox_media::{Chunk, Facts, Format, Frame, Layout, Piece, Report, Timing, Word};
use glovebox_protocol::codec::Codec;
use glovebox_protocol::message::{FromWorker, Refusal, SystemCall};
use glovebox_protocol::{Failure, codec, frame};

type Seeds = Result<Vec<Vec<u8>>, Box<dyn Error>>;

fn conversations() -> Seeds {
    let pair = Shapes::Fields { flag: true, boxed: Box::new(Shapes::Unit), pair: (300, [1, 2, 3]) };
    let shapes = Shapes::List(vec![Shapes::Text("é".into(), 'x'), Shapes::Map([(1, Some(pair))].into())]);
    let reply = codec::encode(&shapes)?;
    let framed = |message, bulk: &[u8]| frame::head(&message, bulk.len()).map(|head| [&head, bulk].concat());
    let work = [
        framed(FromWorker::Open("font".into()), &[])?,
        framed(FromWorker::Read { source: 1, offset: 2, len: 9 }, &[])?,
        framed(FromWorker::Pull, &[])?,
        framed(FromWorker::Create("a/b".into()), &[])?,
        framed(FromWorker::Append { file: 0 }, b"data")?,
        framed(FromWorker::Piece { note: reply.len() as u32 }, &[&reply[..], b"data"].concat())?,
    ];
    let endings = [
        framed(FromWorker::Done, &reply)?,
        framed(FromWorker::Done, &Codec::SelfDescribing.encode(&shapes)?)?,
        framed(FromWorker::Failed(Failure::corrupt("no")), &[])?,
        framed(FromWorker::Panicked("no".into()), &[])?,
        framed(FromWorker::Refused(Refusal::Call(SystemCall { number: 257, arguments: [0; 4] })), b"/etc")?,
    ];
    Ok(endings.into_iter().map(|ending| [work.concat(), ending].concat()).collect())
}

fn transcripts() -> Seeds {
    let seed = |choice: u8| {
        let request = glovebox_fuzz::job(choice, Format::ALL);
        let (mut pieces, mut chunks, points) = (Vec::new(), Vec::new(), [9.0, 7.0]);
        for (output, target) in (0..).zip(&request.targets) {
            let timing = target.animate.then_some(Timing { delay_ms: 10, plays: 0 });
            let frame = Frame {
                output,
                format: target.choices[0].encoding.format,
                page: 1,
                total: None,
                width: 9,
                height: 7,
                layout: Layout::Rgb,
                timing,
                points,
                dpi: None,
            };
            pieces.extend([(Piece::Frame(frame), 0), (Piece::Rows, 27), (Piece::Rows, 162)]);
        }
        chunks.extend((0..request.targets.len() as u32).map(|output| (Chunk { output, page: 1 }, 9)));
        pieces.extend(request.words.then(|| (Piece::Words { page: 1, points, words: vec![Word::default()] }, 0)));
        let report = Report {
            facts: Facts::new(Format::Png, 9, 7),
            warnings: Vec::new(),
            removed: Vec::new(),
            placeholders: None,
        };
        let transcript: Transcript = (pieces, report, chunks);
        Ok([vec![choice], codec::encode(&transcript)?].concat())
    };
    (0..16).map(seed).collect()
}

fn fixtures(folder: &Path, extensions: &[&str]) -> Seeds {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(fixtures(&path, extensions)?);
        } else if extensions.iter().any(|wanted| path.extension().is_some_and(|has| has == *wanted)) {
            // The length picks the job, so trailing bytes give each file several.
            let file = fs::read(path)?;
            found.extend(
                (0..4).map(|padding| [&file[..], &b"   "[..padding]].concat()).filter(|_| file.len() < 32 << 10),
            );
        }
    }
    Ok(found)
}

fn main() -> Result<(), Box<dyn Error>> {
    let corpus = PathBuf::from(env::args_os().nth(1).ok_or("name a folder")?);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = |extensions| fixtures(&root.join("tests/fixtures"), extensions);
    let texts = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().to_vec()).collect::<Vec<_>>();
    let options = texts(&[
        "format=webp&width=512&height=512&fit=cover&gravity=north&quality=70&max-bytes=64KiB&timeout=500ms",
        "format=png&pages=1,3-5,9-&dpi=72.5&crop=1,2,30,40&rotate=90&flip=both&background=#ff000080&focus=0.2,0.8",
        "format=jpg&variant=a:width=9,format=avif&variant=b:height=3&accept=jpeg,png&placeholders=&max-pixels=1000",
    ]);
    let jobs = texts(&[
        r#"{"version":1,"id":"a-1","input":"in/a.jpg","output":"out/a.webp","options":{"format":"webp","width":512,"pages":"1-3","variant":["a:width=9"]}}"#,
    ]);
    let targets = [
        ("frames", conversations()?),
        ("broker", conversations()?),
        ("pixel_stream", transcripts()?),
        ("options", options),
        ("queued_job", jobs),
        ("rasters", files(&["jpg", "png", "gif", "webp", "tif", "bmp", "ico"])?),
        ("heif", files(&["heic", "avif"])?),
        ("documents", [files(&["pdf", "svg"])?, fixtures(&root.join("examples"), &["svg"])?].concat()),
    ];
    for (target, seeds) in targets {
        fs::create_dir_all(corpus.join(target))?;
        for (index, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(target).join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
