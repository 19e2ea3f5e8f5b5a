//! The examples at the end of each `--help` and man page.

pub const MAIN: &str = "\
Examples:
  glovebox convert photo.heic -o thumb.webp --width 512 --height 512
  glovebox convert report.pdf --pages all -o pages/
  glovebox sanitize upload.pdf -o safe.pdf
  glovebox run --read in.txt -- wc -l in.txt
  glovebox convert --help

Exit codes (of several failures, the highest; run has its own):
  1  the file is unsupported or corrupt, or needs a password
  2  wrong usage
  3  a limit was exceeded
  4  the file crashed its worker or made it break a rule
  5  a required layer of the sandbox is missing
  6  a file could not be read or written";

pub const CONVERT: &str = "\
Examples:
  A thumbnail:
    glovebox convert photo.jpg -o thumb.webp --width 512 --height 512
  A square avatar, from JPEG or PNG only:
    glovebox convert upload -o avatar.jpg --width 256 --height 256 --fit cover --accept jpeg,png
  A whole folder, in parallel:
    glovebox convert photos/ -o thumbs/ --format webp --width 512
  Two sizes from one decode:
    glovebox convert photo.jpg -o sizes/ --variant big:width=1600 --variant small:width=320
  The subject, with a logo and the photographer's notice:
    glovebox convert photo.jpg -o card.jpg --width 600 --height 400 --fit cover --gravity smart --watermark logo.png --keep copyright
  Several files as one PDF:
    glovebox convert photo.jpg photo.heic report.pdf -o claim.pdf --paper a4
  Every page of a PDF:
    glovebox convert report.pdf --pages all --dpi 100 -o pages/
  A document's first page, and a video's poster:
    glovebox convert cv.docx -o page.png --helpers libreoffice
    glovebox convert clip.mov -o poster.jpg --width 640 --helpers ffmpeg
  In a pipe:
    glovebox convert - -o - --format png < photo.jpg > photo.png";

pub const INSPECT: &str = "\
Examples:
  glovebox inspect photo.jpg
  glovebox inspect uploads/ --json";

pub const TEXT: &str = "\
A form feed separates pages. With --json, each word comes with its box.

Examples:
  glovebox text report.pdf
  glovebox text report.pdf --pages 1-2 --json
  glovebox text cv.docx
  glovebox text uploads/ -o texts/ --skip-existing
  glovebox text receipt.jpg --ocr=eng --helpers tesseract";

pub const SANITIZE: &str = "\
Examples:
  glovebox sanitize upload.pdf -o safe.pdf
  glovebox sanitize uploads/ -o safe/ --dpi 200 --no-text
  glovebox sanitize scan.pdf -o searchable.pdf --ocr --helpers tesseract";

pub const RUN: &str = "\
The program gets its own executable, the system's libraries, and a scratch folder that TMPDIR names.
It gets no other file, no other variable and no network. This box is wider than the converters' five calls.

Examples:
  glovebox run --read in.txt -- wc -l in.txt
  glovebox run --profile ffmpeg --read in.mp4 --write out/ -- ffmpeg -i in.mp4 -frames:v 1 out/poster.png
  See what a program is refused:
    glovebox run --explain -- mytool in.dat
  Run a WASI module within the five calls, in a build with the wasm feature:
    glovebox run -- unpack.wasm --strict < in.dat > out.dat

The exit code is the program's, or 128 plus its signal, or:
  124  it went over a limit
  125  glovebox failed, or the usage is wrong
  126  it cannot be executed
  127  it was not found";

pub const DOCTOR: &str = "\
Examples:
  glovebox doctor
  Exit with 5 unless these layers hold too:
    glovebox doctor --require namespaces,landlock
  And unless these helpers work:
    glovebox doctor --helpers libreoffice,ffmpeg,tesseract";

pub const COMPLETIONS: &str = "\
Examples:
  glovebox completions bash > ~/.local/share/bash-completion/completions/glovebox
  glovebox completions fish > ~/.config/fish/completions/glovebox.fish";

pub const MAN: &str = "\
Examples:
  glovebox man | man -l -
  glovebox man -o ~/.local/share/man/man1/";

#[cfg(feature = "queue")]
pub const CONSUME: &str = "\
Credentials come from the usual AWS_* and NATS_* variables.

Examples:
  glovebox consume --nats nats://127.0.0.1:4222 --store s3://media
  glovebox consume --nats nats://127.0.0.1:4222 --store file:///srv/media --listen 9090";

#[cfg(feature = "queue")]
pub const SUBMIT: &str = "\
Submitting again skips what is done.

Examples:
  export NATS_URL=nats://127.0.0.1:4222
  glovebox submit --store s3://media uploads/ -o thumbs/ --format webp --width 512 --wait
  glovebox submit --store s3://media reports/2024.pdf -o pages/ --pages all
  glovebox submit --store s3://media inbox/ -o text/ --operation text";

#[cfg(feature = "queue")]
pub const PARKED: &str = "\
Each line has a job's id, its input and its last error, separated by tabs.

Examples:
  glovebox parked --nats nats://127.0.0.1:4222
  glovebox parked --nats nats://127.0.0.1:4222 --replay";
