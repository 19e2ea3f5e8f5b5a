//! Each profile does its program's real job as it is done unconfined, and an input cannot make the
//! program fetch what it was not given. `scripts/setup --tests` installs the programs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, process, thread};

use glovebox_protocol::Budget;
use glovebox_run::{Command, Profile};

use crate::hosts::{USUAL, on};
use crate::site::{Site, text};

/// What a run printed, and the files that it left in `out`.
#[derive(PartialEq)]
struct Outcome {
    succeeded: bool,
    stdout: Vec<u8>,
    files: Vec<Vec<u8>>,
}

impl Outcome {
    fn collect(succeeded: bool, stdout: Vec<u8>) -> Self {
        let mut paths: Vec<_> = fs::read_dir("out").unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let files = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        paths.iter().try_for_each(fs::remove_file).unwrap();
        Self { succeeded, stdout, files }
    }
}

fn unconfined(site: &Site, line: &str) -> Outcome {
    let (program, arguments) = line.split_once(' ').unwrap();
    let mut command = process::Command::new(program);
    command.args(arguments.split(' ')).env_clear();
    command.envs(["HOME", "XDG_CONFIG_HOME", "TMPDIR"].map(|name| (name, site.folder.join("tmp"))));
    let output = command.output().unwrap_or_else(|why| panic!("cannot run {program}: {why}"));
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Outcome::collect(true, output.stdout)
}

fn confined(site: &Site, profile: &str, line: &str) -> Outcome {
    let (program, arguments) = line.split_once(' ').unwrap();
    let mut budget = Budget::default();
    budget.timeout = Duration::from_secs(120);
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).profile(&Profile::named(profile).unwrap()).budget(budget);
    let output = site.run(command.read("in").write("out"));
    println!("{line}: {}", String::from_utf8_lossy(&output.stderr));
    Outcome::collect(output.status.success(), output.stdout)
}

#[track_caller]
fn same_either_way(site: &Site, profile: &str, line: &str) -> Outcome {
    let outcome = confined(site, profile, line);
    assert!(outcome == unconfined(site, line), "{line}");
    assert!(!outcome.stdout.is_empty() || !outcome.files[0].is_empty(), "{line}");
    outcome
}

/// Answers every request on a loopback port with `body`. Returns its address, and its count of connections.
fn serve(body: Vec<u8>) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            counted.fetch_add(1, Ordering::SeqCst);
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let head = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    (address, count)
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn ffmpeg_makes_posters_and_transcodes_and_ffprobe_reads() {
    on(USUAL, |site| {
        unconfined(site, "ffmpeg -f lavfi -i testsrc=d=1 -f lavfi -i sine=d=1 -pix_fmt yuv420p in/a.mp4");
        let outputs = "-frames:v 1 out/poster.png -vf scale=160:-2,drawtext=text=hello out/small.mp4";
        assert_eq!(same_either_way(site, "ffmpeg", &format!("ffmpeg -i in/a.mp4 {outputs}")).files.len(), 2);
        let facts = same_either_way(site, "ffprobe", "ffprobe -show_streams -of json in/a.mp4");
        assert!(text(&facts.stdout).contains(r#""width": 320"#));
    });
}

#[test]
fn ffmpeg_playlist_gets_no_local_file_and_no_url() {
    on(USUAL, |site| {
        unconfined(site, "ffmpeg -f lavfi -i testsrc=d=1 private.ts");
        let (address, requests) = serve(fs::read("private.ts").unwrap());
        let line = "ffmpeg -protocol_whitelist file,http,tcp -i in/list.m3u8 -frames:v 1 out/poster.png";
        for segment in [format!("{}/private.ts", site.folder.display()), format!("{address}/private.ts")] {
            let playlist = format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n#EXT-X-ENDLIST\n");
            fs::write("in/list.m3u8", playlist).unwrap();
            let outcome = confined(site, "ffmpeg", line);
            assert!(!outcome.succeeded && outcome.files.is_empty() && requests.load(Ordering::SeqCst) == 0);
            assert_eq!(unconfined(site, line).files.len(), 1);
        }
        assert!(requests.load(Ordering::SeqCst) > 0);
    });
}

#[test]
fn ghostscript_draws_postscript_and_pdf() {
    on(USUAL, |site| {
        let page = "%!PS\n/Times-Roman 40 selectfont 72 600 moveto (Hello sandbox) show showpage\n";
        fs::write("in/a.ps", page).unwrap();
        let pdf = confined(site, "ghostscript", "gs -q -sDEVICE=pdfwrite -o out/a.pdf in/a.ps");
        fs::write("in/a.pdf", &pdf.files[0]).unwrap();
        same_either_way(site, "ghostscript", "gs -q -sDEVICE=png16m -r50 -o out/%d.png in/a.ps in/a.pdf");
        let words = same_either_way(site, "ghostscript", "gs -q -sDEVICE=txtwrite -o - in/a.pdf");
        assert!(text(&words.stdout).contains("Hello sandbox"));
    });
}

#[test]
fn imagemagick_resizes_labels_and_identifies() {
    on(USUAL, |site| {
        unconfined(site, "convert logo: in/a.png");
        same_either_way(
            site,
            "imagemagick",
            "convert in/a.png -resize 50% -font DejaVu-Sans -annotate +9+20 hello out/a.jpg",
        );
        // With so little memory, the pixels go to the scratch folder.
        same_either_way(site, "imagemagick", "convert -limit memory 1 in/a.png -rotate 90 webp:-");
        assert_eq!(same_either_way(site, "imagemagick", "identify -format %wx%h in/a.png").stdout, b"640x480");
    });
}

#[test]
fn imagemagick_input_gets_no_local_file() {
    on(USUAL, |site| {
        let colour = b"\x12\x34\x56";
        unconfined(site, "convert -size 8x8 xc:#123456 private.png");
        unconfined(site, "convert -size 8x8 xc:#123456 in/given.png");
        let line = "convert mvg:in/a.mvg -depth 8 rgb:-";
        for (name, is_given) in [("in/given.png", true), ("private.png", false)] {
            let drawing = format!("viewbox 0 0 8 8\nimage over 0,0 8,8 '{}/{name}'\n", site.folder.display());
            fs::write("in/a.mvg", drawing).unwrap();
            assert_eq!(contains(&confined(site, "imagemagick", line).stdout, colour), is_given);
            assert!(contains(&unconfined(site, line).stdout, colour));
        }
    });
}

#[test]
fn tesseract_reads_a_scan() {
    on(USUAL, |site| {
        unconfined(
            site,
            r"convert -background white -font DejaVu-Sans -pointsize 40 label:Sandbox -border 20 in/a.png",
        );
        assert!(text(&same_either_way(site, "tesseract", "tesseract in/a.png - --psm 7").stdout).contains("Sandbox"));
    });
}

/// A flat OpenDocument text, with a line of words and a picture that it links.
fn document(link: &str) -> String {
    let spaces = ["office", "text", "drawing", "svg-compatible"]
        .map(|name| format!("urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"));
    let [office, text, draw, svg] = spaces;
    format!(
        r#"<?xml version="1.0"?>
<office:document xmlns:office="{office}" xmlns:text="{text}" xmlns:draw="{draw}" xmlns:svg="{svg}"
 xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:body><office:text><text:p>Hello sandbox<draw:frame svg:width="5cm" svg:height="5cm" text:anchor-type="as-char">
<draw:image xlink:href="{link}" xlink:type="simple"/></draw:frame></text:p></office:text></office:body></office:document>"#
    )
}

/// One test, because LibreOffice takes seconds to start.
#[test]
fn libreoffice_makes_pdfs_and_a_document_gets_no_local_file_and_no_url() {
    on(USUAL, |site| {
        unconfined(site, "convert -size 64x64 xc:#ff00ff -write in/given.png private.png");
        let (address, requests) = serve(fs::read("private.png").unwrap());
        let folder = site.folder.display();
        let links = [
            format!("file://{folder}/in/given.png"),
            format!("file://{folder}/private.png"),
            format!("{address}/a.png"),
        ];
        for (number, link) in links.iter().enumerate() {
            fs::write(format!("in/{number}.fodt"), document(link)).unwrap();
        }
        let line = "soffice --headless --convert-to pdf --outdir out in/0.fodt in/1.fodt in/2.fodt";
        let pages = |outcome: Outcome| {
            assert!(outcome.succeeded && outcome.files.len() == 3);
            let draw = |pdf: &Vec<u8>| {
                fs::write("page.pdf", pdf).unwrap();
                unconfined(site, "gs -q -sDEVICE=ppmraw -r50 -o - page.pdf").stdout
            };
            outcome.files.iter().map(draw).collect::<Vec<_>>()
        };
        let has_picture = |page: &Vec<u8>| {
            let is_magenta = |pixel: &[u8]| pixel[0] > 240 && pixel[1] < 15 && pixel[2] > 240;
            page.windows(3).filter(|pixel| is_magenta(pixel)).count() > 5000
        };
        let ours = pages(confined(site, "libreoffice", line));
        assert_eq!(requests.load(Ordering::SeqCst), 0);
        let theirs = pages(unconfined(site, line));
        assert!(ours[0] == theirs[0]);
        assert_eq!(ours.iter().map(has_picture).collect::<Vec<_>>(), [true, false, false]);
        assert!(has_picture(&theirs[1]) && requests.load(Ordering::SeqCst) > 0);
    });
}
