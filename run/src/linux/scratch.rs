//! The program's private folder. It can make only files and folders there, and close neither to us.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use glovebox_protocol::Error;

use crate::message::{Cap, MAX_SCRATCH_FILES};

/// No other limit is measured during a walk, so it must be short.
const MAX_DEPTH: usize = 64;

pub enum Scratch {
    /// A tmpfs in the new root. The kernel caps it, and it ends with the namespace.
    Mounted,
    /// A folder among the host's temporary files, which init must measure and remove.
    Folder(PathBuf),
}

impl Scratch {
    pub fn in_temporary_folder() -> Result<Self, Error> {
        let parent = std::env::temp_dir();
        let made = parent.canonicalize().and_then(|parent| {
            tempfile::Builder::new()
                .prefix("glovebox-run-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)
        });
        let action = format_args!("make a scratch folder in {} (TMPDIR names another place)", parent.display());
        Ok(Self::Folder(made.map_err(|why| Error::io(action, why))?.keep()))
    }

    /// Where the program finds it.
    pub fn path(&self) -> &Path {
        match self {
            Self::Mounted => Path::new("/.scratch"),
            Self::Folder(folder) => folder,
        }
    }

    pub fn remove(&self) {
        if let Self::Folder(folder) = self {
            // Nothing more can be done about a disk that fails here.
            let _ = remove_tree(folder);
        }
    }
}

/// The bytes that each file beneath `folder` takes, by inode.
pub fn sizes(folder: &Path) -> Result<HashMap<u64, u64>, Cap> {
    let mut sizes = HashMap::new();
    let mut folders = vec![(folder.to_owned(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(why) if why.raw_os_error() == Some(libc::ENAMETOOLONG) => return Err(Cap::ScratchFiles),
            // The program has just removed it.
            Err(_) => continue,
        };
        for (entry, facts) in entries.flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))) {
            sizes.insert(facts.ino(), facts.blocks() * 512);
            if sizes.len() as u64 > MAX_SCRATCH_FILES || depth == MAX_DEPTH {
                return Err(Cap::ScratchFiles);
            }
            if facts.is_dir() {
                folders.push((entry, depth + 1));
            }
        }
    }
    Ok(sizes)
}

/// `remove_dir_all` needs a descriptor and a stack frame for each level, and the program chose the
/// depth. So each folder's folders are moved to the top before it is removed.
fn remove_tree(top: &Path) -> io::Result<()> {
    let mut folders = vec![top.to_owned()];
    let mut names = (0_u64..).map(|number| top.join(number.to_string())).filter(|name| !name.exists());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
            } else if folder == top {
                folders.push(entry.path());
            } else if let Some(name) = names.next() {
                fs::rename(entry.path(), &name)?;
                folders.push(name);
            }
        }
        if folder != top {
            fs::remove_dir(folder)?;
        }
    }
    fs::remove_dir(top)
}
