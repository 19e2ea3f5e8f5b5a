//! Fills init's new root with what the program may see, each path where it is outside.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use glovebox_worker::program::steps::{INERT, NewRoot, Step};
use nix::mount::{MsFlags, mount};

use super::scratch::Scratch;
use super::view::View;
use crate::Ability;
use crate::message::{Access, MAX_SCRATCH_FILES, Plan};

pub fn enter(plan: &Plan, view: &View) -> Result<(), String> {
    let root = NewRoot::stage()?;
    // Everything is made before anything is bound, so that nothing is made in a real folder.
    for folder in view.folders.iter().filter(|folder| folder.parent().is_some()) {
        fs::create_dir(root.staged(folder)).step("make a folder in the new root")?;
    }
    for (link, target) in &view.links {
        symlink(target, root.staged(link)).step("make a link in the new root")?;
    }
    // The loader finds `$ORIGIN` through this. It would mislead a child that is another program.
    if let Some(executable) = &view.executable
        && !plan.abilities.contains(&Ability::Children)
    {
        let own = root.staged(Path::new("/proc/self"));
        fs::create_dir_all(&own).and_then(|()| symlink(executable, own.join("exe"))).step("link /proc/self/exe")?;
    }
    // A program that listens first looks for a writable folder. This one has no room for a name.
    if plan.abilities.contains(&Ability::FakeSockets)
        && let Some(folder) = ["/tmp", "/var/tmp"].map(Path::new).into_iter().find(|path| !view.folders.contains(*path))
    {
        mount_tmpfs(&root.staged(folder), "size=1,nr_inodes=1")?;
    }
    let options = format!("size={},nr_inodes={MAX_SCRATCH_FILES},mode=700", plan.caps.scratch.min(1 << 60));
    mount_tmpfs(&root.staged(Scratch::Mounted.path()), &options)?;

    let mut bound: Vec<(&Path, bool)> = Vec::new();
    for (path, _) in &view.grants {
        // Rights add up, as they do in Landlock.
        let writable = view.allows(path, Access::Write);
        if bound.iter().any(|(outer, outer_writable)| path.starts_with(outer) && *outer_writable == writable) {
            continue;
        }
        if path.parent().is_none() {
            return Err("all of / is granted, which leaves no room for a root of its own".into());
        }
        let flags = if writable { MsFlags::MS_NOSUID } else { MsFlags::MS_NOSUID | MsFlags::MS_RDONLY };
        root.bind(path, flags).step(format_args!("mount {}", path.display()))?;
        bound.push((path, writable));
    }
    root.enter()
}

fn mount_tmpfs(folder: &Path, options: &str) -> Result<(), String> {
    fs::create_dir_all(folder).step("make a folder in the new root")?;
    mount(Some("tmpfs"), folder, Some("tmpfs"), INERT, Some(options)).step("mount a scratch folder")
}
