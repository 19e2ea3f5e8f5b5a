//! libxml2 as a task. It prints a document's text:
//! `cargo run -p glovebox-example-libraries --example xml -- FILE.xml`

#![allow(unsafe_code, reason = "calling C")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{path::PathBuf, ptr::null};

use glovebox::sandbox::*;

#[link(name = "xml2")]
unsafe extern "C" {
    fn xmlInitParser();
    fn xmlFindCharEncodingHandler(name: *const c_char) -> *mut c_void;
    fn xmlReadMemory(
        xml: *const u8,
        len: c_int,
        url: *const c_char,
        encoding: *const c_char,
        flags: c_int,
    ) -> *mut c_void;
    fn xmlNodeGetContent(node: *mut c_void) -> *const c_char;
}

struct XmlText;

impl Task for XmlText {
    type Request = ();
    type Reply = String;
    // For an encoding that is not loaded yet, iconv looks for its module on disk.
    const PLEDGE: Pledge = Pledge::PROBE;

    fn warm_up() {
        // SAFETY: the name is a C string. The handler is never closed, so its module stays loaded.
        unsafe {
            xmlInitParser();
            xmlFindCharEncodingHandler(c"Shift_JIS".as_ptr());
        }
    }

    fn run((): (), job: &Job) -> Result<String, Failure> {
        let xml = job.input().into_vec()?;
        // SAFETY: the pointer and length are a vector's. Nothing is freed, since the worker ends with the job.
        let text = unsafe { xmlNodeGetContent(xmlReadMemory(xml.as_ptr(), xml.len().try_into()?, null(), null(), 0)) };
        if text.is_null() {
            return Err(Failure::corrupt("the file is not well-formed XML"));
        }
        // SAFETY: libxml2 has returned a C string.
        Ok(unsafe { CStr::from_ptr(text) }.to_str()?.to_owned())
    }
}

worker_program!(XmlText);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name an XML file")?);
    let text = Broker::new()?.run::<XmlText>((), path)?.reply;
    text.lines().for_each(|line| println!("{}", glovebox::escape(line)));
    Ok(())
}

#[test]
fn shift_jis_is_read_and_an_unknown_encoding_is_the_files_fault() {
    let broker = Broker::new().unwrap();
    let read = |encoding: &str, text: &[u8]| {
        let head = format!(r#"<?xml version="1.0" encoding="{encoding}"?><p>"#);
        broker.run::<XmlText>((), [head.as_bytes(), text, b"</p>"].concat()).map(|finished| finished.reply)
    };
    assert_eq!(read("Shift_JIS", b"\x93\xfa\x96\x7b\x8c\xea"), Ok("日本語".into()));
    assert_eq!(read("UTF-8", b"<open>").unwrap_err().kind(), ErrorKind::Corrupt);
    assert_eq!(read("x-unknown", b"").unwrap_err().kind(), ErrorKind::Corrupt);
    // Its module is not loaded. libxml2 reads it all the same if it was built with ICU.
    let korean = read("EUC-KR", b"\xc7\xd1").map_err(|error| error.kind());
    assert!(korean == Ok("한".into()) || korean == Err(ErrorKind::Corrupt), "{korean:?}");
}
