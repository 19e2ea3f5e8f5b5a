//! Untidy and encrypted files open as they do in a viewer.

use crate::build::{HELVETICA, Pdf, one_page, qpdf, replaced, say};
use crate::support::{Converted, Refusal, try_convert_with};
use crate::{assert_ink, render};

/// A square in the content, and an annotation with a string, so that the page is also copied.
fn marked() -> Vec<u8> {
    let note =
        "/Annots [<< /Subtype /FreeText /Rect [100 10 190 90] /Border [0 0 0] /DA (/Helv 50 Tf) /Contents (H) >>]";
    one_page(&format!("{HELVETICA} {note}"), &format!("10 10 20 20 re f {}", say(40, 20, 10, "text")))
}

fn open(pdf: &[u8], password: Option<&str>) -> Result<Converted, Refusal> {
    let password = password.map(|password| ("GLOVEBOX_PASSWORD", password));
    try_convert_with(pdf, "png", |command| command.args(["--dpi", "72"]).envs(password))
}

#[test]
fn untidy_files_give_the_same_picture() {
    let tidy = render(&marked());
    assert_ink(&tidy.pixels(), [10, 19, 134, 90], 3);
    assert!(tidy.warnings().is_empty());
    for plain in [marked(), qpdf(&marked(), &["--object-streams=generate"]), qpdf(&marked(), &["--linearize"])] {
        let kinds = [
            ("as it is", plain.clone(), false),
            ("junk before", [b"HTTP/1.1 200 OK\r\n\r\n", &plain[..]].concat(), true),
            ("junk after", [&plain[..], &[0; 5000], b"<html></html>"].concat(), false),
            ("shifted objects", replaced(&plain, "%PDF-1.7\n", "%PDF-1.7\n% one more line of comment\n"), true),
            ("no way to the table", replaced(&plain, "startxref", "%"), true),
        ];
        for (kind, file, warns) in kinds {
            let converted = render(&file);
            assert!(converted.bytes == tidy.bytes, "{kind}");
            // An offset that is a little out may still land on a table that is a stream.
            assert!(converted.warnings().contains(&"repaired") == warns || (warns && plain != marked()), "{kind}");
        }
    }
}

const CIPHERS: [&[&str]; 5] =
    [&["40"], &["128", "--use-aes=n"], &["128", "--use-aes=y"], &["256", "--force-R5"], &["256"]];

fn encrypted(user: &str, cipher: &[&str]) -> Vec<u8> {
    let start = ["--allow-weak-crypto", "--object-streams=generate", "--encrypt", user, "owner"];
    qpdf(&marked(), &[&start[..], cipher, &["--"]].concat())
}

#[test]
fn each_cipher_opens_with_either_password() {
    let plain = render(&marked());
    for cipher in CIPHERS {
        for (user, given) in [
            ("user", Some("user")),
            ("user", Some("owner")),
            ("", None),
            ("", Some("unneeded")),
            ("grüße", Some("grüße")),
        ] {
            let opened =
                open(&encrypted(user, cipher), given).unwrap_or_else(|why| panic!("{cipher:?} {given:?}: {why:?}"));
            assert!(opened.bytes == plain.bytes, "{cipher:?} {given:?}");
        }
    }
}

#[test]
fn missing_or_wrong_password_is_a_password_error() {
    for cipher in CIPHERS {
        let sound = encrypted("user", cipher);
        for file in [replaced(&sound, "startxref", "%"), sound] {
            for given in [None, Some("wrong")] {
                assert_eq!(open(&file, given).map(|opened| opened.report).unwrap_err().kind, "password", "{cipher:?}");
            }
        }
    }
}

#[test]
fn password_with_an_accent_opens_any_layout_of_file() {
    let plain = render(&marked());
    let ciphers =
        [&CIPHERS[..3], &[&["128", "--use-aes=n", "--force-V4"], &["128", "--use-aes=y", "--cleartext-metadata"]]];
    for cipher in ciphers.concat() {
        for layout in ["--object-streams=generate", "--object-streams=disable", "--linearize"] {
            let sound = qpdf(
                &marked(),
                &[&["--allow-weak-crypto", layout, "--encrypt", "grüße", "süß"], cipher, &["--"]].concat(),
            );
            let untidy = [replaced(&sound, "startxref", "%"), [b"junk\n", &sound[..]].concat()];
            let tries = [(&sound, "grüße"), (&sound, "süß"), (&untidy[0], "grüße"), (&untidy[1], "gru\u{308}ße")];
            for (at, (file, password)) in tries.into_iter().enumerate() {
                let opened =
                    open(file, Some(password)).unwrap_or_else(|why| panic!("{cipher:?} {layout} {at}: {why:?}"));
                assert!(opened.bytes == plain.bytes, "{cipher:?} {layout} {at}");
            }
            assert_eq!(open(&sound, Some("größe")).map(|opened| opened.report).unwrap_err().kind, "password");
        }
    }
}

#[test]
fn file_whose_attachments_alone_are_encrypted_needs_no_password() {
    let secret = format!("<{}>", "ab".repeat(48));
    let standard = format!("/Filter /Standard /O {secret} /U {secret} /P -4");
    let filters = "/CF << /StdCF << /CFM /AESV2 /AuthEvent /EFOpen >> >> /EFF /StdCF";
    let locked = |handler: &str| {
        let mut pdf = Pdf::default();
        pdf.trailer = format!("/ID [<01> <01>] /Encrypt {}", pdf.add(format!("<< {handler} {filters} >>")));
        pdf.page("", "10 10 20 20 re f").bytes()
    };
    for handler in [
        format!("{standard} /V 4 /R 4 /StmF /Identity /StrF /Identity"),
        format!("{standard} /V 5 /R 6"),
        "/Filter /Adobe.PubSec /V 4 /StmF /Identity /StrF /Identity".into(),
    ] {
        assert_ink(&open(&locked(&handler), None).unwrap().pixels(), [10, 70, 30, 90], 0);
    }
    let whole = locked(&format!("{standard} /V 4 /R 4 /StmF /StdCF /StrF /Identity"));
    assert_eq!(open(&whole, None).map(|opened| opened.report).unwrap_err().kind, "password");
}
