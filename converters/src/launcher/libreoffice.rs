//! Lays out one document with LibreOfficeKit, which can start before it has seen the file.
//! It needs no child process or socket, as the `soffice` command does.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, mem, ptr};

use glovebox_media::Format;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::{Trouble, store};

/// The user's settings: no macro runs, and no link is followed.
const SETTINGS: &str = include_str!("libreoffice.xcu");
/// With no country, a file that names no paper gets A4. A question gets "cancel".
const LOADING: &CStr = c"Language=en,Batch=true,EnableMacrosExecution=false";

/// The start of LibreOfficeKit.h's table for the whole program. The tables only ever grow at their ends.
#[repr(C)]
struct OfficeClass {
    size: usize,
    destroy: unsafe extern "C" fn(*mut Office),
    document_load: unsafe extern "C" fn(*mut Office, *const c_char) -> *mut Document,
    get_error: unsafe extern "C" fn(*mut Office) -> *mut c_char,
    document_load_with_options: unsafe extern "C" fn(*mut Office, *const c_char, *const c_char) -> *mut Document,
}

#[repr(C)]
struct DocumentClass {
    size: usize,
    destroy: unsafe extern "C" fn(*mut Document),
    save_as: unsafe extern "C" fn(*mut Document, *const c_char, *const c_char, *const c_char) -> c_int,
}

type Office = &'static OfficeClass;
type Document = &'static DocumentClass;
type Hook = unsafe extern "C" fn(program: *const c_char, profile: *const c_char) -> *mut Office;

/// Turns standard input into a PDF on standard output.
pub(super) fn convert(program: &Path, warms_up: bool) -> Result<(), Trouble> {
    let kit = Kit::start(program)?;
    if warms_up {
        fs::write("warm.rtf", "{\\rtf1 glovebox}")?;
        kit.save_as_pdf("warm.rtf")?;
    }
    let mut stdin = io::stdin().lock();
    let mut line = String::new();
    stdin.read_line(&mut line)?;
    let format: Format = line.parse()?;
    let mut name = format!("document.{}", format.extension());
    store(stdin, name.as_ref())?;
    if format == Format::Epub {
        let html = glovebox_office::epub_as_html(File::open(&name)?)
            .map_err(|why| Trouble::CannotRead(why.message().into()))?;
        // Under this name Writer opens it, with pages, and not the editor of web pages.
        name = "document.doc".into();
        fs::write(&name, html)?;
    }
    kit.save_as_pdf(&name)?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&fs::read("document.pdf")?)?;
    Ok(stdout.flush()?)
}

struct Kit(*mut Office);

impl Kit {
    fn start(program: &Path) -> Result<Self, Trouble> {
        fs::create_dir_all("profile/user")?;
        fs::write("profile/user/registrymodifications.xcu", SETTINGS)?;
        let libraries = ["libmergedlo.so", "libsofficeapp.so"].map(|name| program.join(name));
        let library = libraries.iter().find(|path| path.exists()).ok_or("it has no LibreOfficeKit")?;
        let library = CString::new(library.as_os_str().as_bytes())?;
        let program = CString::new(program.as_os_str().as_bytes())?;
        // SAFETY: the strings end in zero, and the hook has this type in every LibreOffice since 5.0. `dlerror`
        // gives a string after a failure.
        let office = unsafe {
            let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
            let hook = if handle.is_null() { handle } else { libc::dlsym(handle, c"libreofficekit_hook_2".as_ptr()) };
            if hook.is_null() {
                return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
            }
            mem::transmute::<*mut libc::c_void, Hook>(hook)(program.as_ptr(), url("profile")?.as_ptr())
        };
        if office.is_null() { Err("LibreOfficeKit did not start".into()) } else { Ok(Self(office)) }
    }

    /// Writes `document.pdf`.
    fn save_as_pdf(&self, name: &str) -> Result<(), Trouble> {
        let (input, output) = (url(name)?, url("document.pdf")?);
        // SAFETY: LibreOffice made both objects, which start with their tables, and the document is not used
        // once it is destroyed. The strings end in zero, and the last error is always a string.
        unsafe {
            let document = ((*self.0).document_load_with_options)(self.0, input.as_ptr(), LOADING.as_ptr());
            if document.is_null() || ((*document).save_as)(document, output.as_ptr(), c"pdf".as_ptr(), ptr::null()) == 0
            {
                return Err(Trouble::CannotRead(
                    CStr::from_ptr(((*self.0).get_error)(self.0)).to_string_lossy().into(),
                ));
            }
            ((*document).destroy)(document);
        }
        Ok(())
    }
}

/// Of a file in the scratch folder.
fn url(name: &str) -> Result<CString, Trouble> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = env::temp_dir().join(name);
    let encoded = percent_encode(path.as_os_str().as_bytes(), ESCAPED);
    Ok(CString::new(format!("file://{encoded}"))?)
}
